#include "probes/capacity/capacity.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "catalog/drivers.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "os/procfs.hpp"
#include "probes/advice.hpp"
#include "probes/path/ports.hpp"
#include "probes/transports.hpp"
#include "probes/verbs/creation.hpp"

namespace rdmatop::probes {
namespace {

constexpr auto kSafePercentOfMaxQp = static_cast<std::uint64_t>(90 * kTrustedShareOfMaxQp);
constexpr std::uint64_t kMinFreeMemory = 256 << 20;
constexpr Duration kCheckPeriod = 50ms;
constexpr std::uint64_t kQpsForHostFigure = 1000;

std::optional<std::uint64_t> available_memory() { return read_kilobytes_line("/proc/meminfo", "MemAvailable:"); }
std::optional<std::uint64_t> resident_memory() { return read_kilobytes_line("/proc/self/status", "VmRSS:"); }

std::optional<std::uint64_t> growth_per_qp(std::optional<std::uint64_t> less, std::optional<std::uint64_t> more,
                                           std::uint64_t count) {
  if (!less || !more || *more <= *less || count == 0) return std::nullopt;
  return (*more - *less) / count;
}

/// Mappings held back, so that the process can still allocate once the QPs have reached vm.max_map_count.
class SpareMappings {
 public:
  SpareMappings() {
    if (memory_ == MAP_FAILED) return;
    // Neighbours with different rights are not merged.
    for (std::size_t i = 0; i < kCount; i += 2) ::mprotect(static_cast<char*>(memory_) + i * page_, page_, PROT_READ);
  }
  SpareMappings(const SpareMappings&) = delete;
  SpareMappings& operator=(const SpareMappings&) = delete;
  ~SpareMappings() {
    if (memory_ != MAP_FAILED) ::munmap(memory_, kCount * page_);
  }

 private:
  static constexpr std::size_t kCount = 16;
  std::size_t page_ = ::sysconf(_SC_PAGESIZE);
  void* memory_ = ::mmap(nullptr, kCount* page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

CapacityStop stop_for(const Fault& fault) {
  switch (fault.failure) {
    case ProbeFailure::CgroupLimit: return CapacityStop::CgroupLimit;
    case ProbeFailure::MemlockLimit: return CapacityStop::MemlockLimit;
    case ProbeFailure::MapCountLimit: return CapacityStop::MapCountLimit;
    // EAGAIN comes from the firmware, or from a cgroup that this process cannot see.
    case ProbeFailure::DeviceLimit:
      return fault.errno_value == EAGAIN ? CapacityStop::Unknown : CapacityStop::DeviceLimit;
    default: return CapacityStop::Unknown;
  }
}

class CapacityTest {
 public:
  explicit CapacityTest(const CapacityOptions& options)
      : options_(options),
        report_{.device = options.device, .transport = options.transport, .in_use_before = options.in_use_before} {}

  Result<CapacityReport> run() {
    const Checked<> filled = fill();
    const MonoTime start = mono_now();
    qps_.clear();
    report_.freeing = mono_now() - start;
    TRY(aborted_);
    if (filled) return report_;

    const Fault& fault = filled.error();
    const ProbePort port{.device = options_.device};
    report_.stopped_by = stop_for(fault);
    report_.detail = fault.detail;
    report_.errno_value = fault.errno_value;
    report_.next = next_commands(fault.failure, port, port);
    if (report_.created > 0 || report_.stopped_by != CapacityStop::Unknown) return report_;
    return Error{
        fmt::format("{} cannot create any {} QP: {}", options_.device, name_of(options_.transport), fault.detail),
        report_.next.empty() ? "try another --transport" : "run: " + report_.next.front()};
  }

 private:
  Checked<> fill() {
    context_ = TRY(open_context(options_.device));
    ibv_device_attr attributes{};
    TRY(called("ibv_query_device", ibv_query_device(context_.get(), &attributes)));
    report_.max_qp = attributes.max_qp;
    pd_ = TRY(own(ibv_alloc_pd(context_.get()), "ibv_alloc_pd", options_.device));
    cq_ = TRY(
        own(ibv_create_cq(context_.get(), 1, nullptr, nullptr, 0), "ibv_create_cq", options_.device, kQueuePinBytes));

    const QpParameters parameters{
        spec_of(options_.transport).sender->type, pd_.get(), cq_.get(), nullptr, nullptr, capabilities(options_.sizes)};
    const std::optional<std::uint64_t> resident = resident_memory();
    const std::optional<std::uint64_t> available = available_memory();
    memory_floor_ = std::max(kMinFreeMemory, available.value_or(0) / 4);
    const std::optional<int> refusal = create_qps(parameters);
    report_.memory_bytes_per_qp = growth_per_qp(resident, resident_memory(), report_.created);
    if (report_.created >= kQpsForHostFigure) {
      report_.host_memory_bytes_per_qp = growth_per_qp(available_memory(), available, report_.created);
    }
    if (refusal) return explain_qp_refusal(parameters, *refusal);
    return Done{};
  }

  /// Returns the errno if a refused QP stopped it.
  std::optional<int> create_qps(const QpParameters& parameters) {
    const SpareMappings spare;
    MonoTime next_check;
    while (!at_planned_end()) {
      if (mono_now() >= next_check) {
        if (must_stop()) return std::nullopt;
        next_check = mono_now() + kCheckPeriod;
      }
      Owned<ibv_qp>& qp = qps_.emplace_back();
      const MonoTime start = mono_now();
      qp.reset(try_create_qp(parameters));
      if (!qp) return errno;
      report_.creating += mono_now() - start;
      ++report_.created;
    }
    return std::nullopt;
  }

  /// Returns true, for the functions below.
  bool stop(CapacityStop why, std::string detail) {
    report_.stopped_by = why;
    report_.detail = std::move(detail);
    return true;
  }

  bool at_planned_end() {
    if (report_.created == options_.max_qps) return stop(CapacityStop::RequestedMax, "--max was reached");
    const std::uint64_t in_use = report_.created + options_.in_use_before.value_or(0);
    if (options_.past_device_margin || in_use < report_.max_qp * kSafePercentOfMaxQp / 100) return false;
    return stop(CapacityStop::SafetyMargin, fmt::format("{}% of max_qp are in use, and firmware may support only half "
                                                        "of it; --force continues until the device refuses",
                                                        kSafePercentOfMaxQp));
  }

  bool must_stop() {
    aborted_ = options_.check_continue(report_.created);
    if (!aborted_) return true;
    if (available_memory().value_or(memory_floor_) >= memory_floor_) return false;
    return stop(CapacityStop::SafetyMargin,
                "the host has less than " + format_bytes(memory_floor_) + " of memory left");
  }

  const CapacityOptions& options_;
  CapacityReport report_;
  Status aborted_;
  std::uint64_t memory_floor_ = 0;
  Owned<ibv_context> context_;
  Owned<ibv_pd> pd_;
  Owned<ibv_cq> cq_;
  std::deque<Owned<ibv_qp>> qps_;
};

}  // namespace

Result<std::string> only_device(const PortSelection& selection, const std::function<void(const std::string&)>& note) {
  std::vector<std::string> with_data, others;
  for (const std::string& name : verbs_device_names()) {
    if (selection.filter.admits(name)) (selection.has_data_port(name) ? with_data : others).push_back(name);
  }
  if (with_data.empty() && others.empty()) return explain_no_port(selection);
  if (!with_data.empty() && !others.empty()) note("skipped, having no data port: " + join(others, ", "));
  if (with_data.size() == 1 && !selection.filter.include.empty()) return with_data.front();
  return Error{"the capacity test takes exactly one device",
               "give --device with one of " + join(with_data.empty() ? others : with_data, ", ")};
}

Result<CapacityReport> measure_capacity(const CapacityOptions& options) { return CapacityTest(options).run(); }

}  // namespace rdmatop::probes
