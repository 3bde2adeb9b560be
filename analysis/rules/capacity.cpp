#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/ceilings.hpp"
#include "analysis/rules/rules.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// mlx5's command statuses for "limits exceeded" and "no resources".
constexpr std::uint64_t kLimitsExceeded = 0x8, kNoResources = 0xf;
constexpr std::size_t kHoldersShown = 3, kQpnsShown = 8;
constexpr std::string_view kNoResourceCounts = "QPs and their holders are not visible without RDMA netlink";

std::optional<Severity> severity_at(const Thresholds& limits, double share) {
  if (share >= limits.ceiling_critical) return Severity::Critical;
  return share >= limits.ceiling_warning ? std::optional(Severity::Warning) : std::nullopt;
}

bool sees_holders(const DeviceScope& at) { return at.device.resources[ResourceKind::Qp].used.has_value(); }

std::string holding(const Holder& holder) {
  return fmt::format("{} holds {}{}", holder_and_job(holder), holder.exact ? "" : "about ", count_of(holder.qps, "QP"));
}

const Holder& holder_of(const DeviceScope& at, const Ceiling& ceiling) {
  return *std::ranges::find(at.device.holders, ceiling.pid, &Holder::pid);
}

/// Who stands under a ceiling, and how soon they reach it.
std::vector<std::string> under(const DeviceScope& at, const Ceiling& ceiling) {
  std::vector<std::string> lines;
  for (const Holder& holder : at.device.holders) {
    if (lines.size() < kHoldersShown && binds(ceiling, holder)) lines.push_back(holding(holder));
  }
  if (ceiling.time_left) lines.push_back(fmt::format("still growing: full in {}", format_duration(*ceiling.time_left)));
  return lines;
}

template <class Test>
bool any_process(const DeviceScope& at, Test test) {
  return std::ranges::any_of(at.device.holders,
                             [&](const Holder& holder) { return holder.pid() && test(holder.process); });
}

/// What the driver or the firmware says of attempts that failed in the window.
std::vector<std::string> refusals(const DeviceScope& at) {
  std::vector<std::string> lines;
  const FirmwareHealth& firmware = at.device.firmware;
  const std::uint64_t status = firmware.last_create_qp_status.value_or(kLimitsExceeded);
  if (at.usage.create_qp_failures > 0 && (status == kLimitsExceeded || status == kNoResources)) {
    std::string line = fmt::format("the firmware refused CREATE_QP {}", times(at.usage.create_qp_failures));
    if (firmware.last_create_qp_status) {
      line += fmt::format(": {} ({:#x})", status == kNoResources ? "no resources" : "limits exceeded", status);
    }
    if (firmware.last_create_qp_syndrome) line += fmt::format(", syndrome {:#x}", *firmware.last_create_qp_syndrome);
    lines.push_back(std::move(line));
  }
  if (at.usage.page_allocation_failures > 0) {
    lines.push_back(fmt::format("the host failed {} to give the firmware pages for its context memory (ICM){}",
                                times(at.usage.page_allocation_failures),
                                firmware.pages ? fmt::format("; it has {}", format_count(*firmware.pages)) : ""));
  }
  const auto add_counters = [&](const std::vector<CounterTrend>& counters) {
    for (const CounterTrend& each : counters) {
      if (each.trend.recent.value_or(0) == 0 || each.match.spec->signal != Signal::QpCreateErrors) continue;
      lines.push_back(
          fmt::format("{} +{}; a bad request counts there too", each.counter->name, format_count(*each.trend.recent)));
    }
  };
  add_counters(at.usage.counters);
  for (const PortActivity& port : at.usage.ports) add_counters(port.counters);
  return lines;
}

/// The ceiling that a growing holder reaches first.
const Ceiling* first_reached(const DeviceScope& at, const Holder& holder) {
  const Ceiling* first = nullptr;
  for (const Ceiling& ceiling : at.usage.ceilings) {
    if (!ceiling.time_left || !binds(ceiling, holder)) continue;
    if (first == nullptr || ceiling.time_left < first->time_left) first = &ceiling;
  }
  return first;
}

Finding growing(const DeviceScope& at, const Holder& holder, double rate, std::string_view who) {
  Finding finding{
      .severity = Severity::Warning,
      .pid = holder.pid(),
      .summary =
          fmt::format("{} gains {} on {} and has not levelled off", who,
                      rate < 1 ? fmt::format("{:.3g} QPs a minute", rate * 60) : format_si(rate) + " QPs a second",
                      printable(at.device.name)),
      .evidence = {holding(holder)},
      .next = {at.rdmatop("doctor --window 60") + "  # a job that is starting levels off; a leak does not"}};
  if (const Ceiling* first = first_reached(at, holder)) {
    const double seconds = to_seconds(*first->time_left);
    if (seconds > at.limits.growth_warning_seconds) finding.severity = Severity::Info;
    if (seconds < at.limits.growth_critical_seconds) finding.severity = Severity::Critical;
    finding.summary += fmt::format(": it reaches {} in {}", ceiling_name(*first), format_duration(*first->time_left));
    finding.evidence.push_back(fmt::format("{}: {}", ceiling_name(*first), ceiling_use(*first)));
  }
  return finding;
}

/// Memory is pinned a region at a time, so a process can be stopped well short of its limit.
bool next_region_would_not_fit(const Ceiling& ceiling, const Holder& holder) {
  if (holder.mrs.value_or(0) < 2 || !holder.mr_bytes || *holder.mr_bytes > ceiling.used) return false;
  return ceiling.used + ceiling.used / *holder.mrs > ceiling.limit;
}

}  // namespace

Ruling qp_exhaustion(const DeviceScope& at) {
  const std::vector<std::string> refused = refusals(at);
  const auto found = std::ranges::find(at.usage.ceilings, CeilingKind::Device, &Ceiling::kind);
  const bool known = found != at.usage.ceilings.end();
  if (!known && refused.empty()) {
    return Unchecked{
        std::string(sees_holders(at) ? "the device's limit is unknown (see --max-qp)" : kNoResourceCounts)};
  }
  const Ceiling ceiling = known ? *found : Ceiling{};
  const std::optional<std::uint64_t> proven = at.driver().proven_qps;
  const bool doubtful = proven && !at.options.max_qp && ceiling.limit > *proven &&
                        severity_at(at.limits, static_cast<double>(ceiling.used) / static_cast<double>(*proven));
  const auto severity = known ? severity_at(at.limits, ceiling.share()) : std::nullopt;
  if (!severity && !doubtful && refused.empty()) return {};

  Finding finding{
      .severity = refused.empty() ? severity.value_or(Severity::Warning) : Severity::Critical,
      .summary = fmt::format("{} {}{}", printable(at.device.name),
                             refused.empty() ? "is running out of QPs" : "refuses to create QPs",
                             known ? ": " + ceiling_use(ceiling) : ""),
      .evidence = refused,
      .next = {at.rdmatop("snapshot") + "  # who holds them",
               "rdmatop plan --nodes N --procs M --nccl alltoall  # what the job needs, and what would save most"}};
  if (!at.device.holders.empty()) finding.pid = at.device.holders.front().pid();
  append(finding.evidence, under(at, ceiling));
  if (doubtful)
    finding.evidence.push_back("firmware that advertises this many has been seen to stop near " +
                               format_count(*proven));
  return finding;
}

Ruling qp_growth(const DeviceScope& at) {
  if (!sees_holders(at)) return Unchecked{std::string(kNoResourceCounts)};
  if (!at.usage.qps_per_second) return Unchecked{"needs a second sample"};
  Ruling ruling;
  for (const auto& [holder, rate, peak] : at.usage.holders) {
    // An estimate also rises with address handles and the like, which the device's total does not.
    if (rate > 0 && (holder->exact || at.usage.qps_per_second > 0)) {
      ruling.findings.push_back(growing(at, *holder, *rate, holder_and_job(*holder)));
    }
  }
  if (ruling.findings.empty() && at.usage.qps_per_second > 0) {
    // No one holder accounts for it: processes may be piling up.
    ruling.findings.push_back(growing(at, Holder{.kind = HolderKind::Unknown}, *at.usage.qps_per_second, "the total"));
    ruling.findings.back().evidence.front() =
        fmt::format("no one of its {} grows steadily", count_of(at.device.holders.size(), "holder"));
  }
  return ruling;
}

namespace {

Ruling listed_failed_qps(const DeviceScope& at) {
  const QpTable* table = at.device.qp_table.get();
  if (table == nullptr)
    return Unchecked{std::string(sees_holders(at) ? "QPs were not listed (see --qp-budget)" : kNoResourceCounts)};
  Ruling ruling;
  if (!table->complete) {
    ruling.unchecked = fmt::format("only {} of the QPs were listed (see --qp-budget)", format_percent(table->coverage));
  }
  const auto failed = [](QpState state) { return state == QpState::Error || state == QpState::Sqe; };
  if (std::ranges::none_of(table->counts, failed, &QpCount::state)) return ruling;

  // Kernel clients park QPs in the error state on purpose, to drain them.
  std::map<std::optional<int>, std::vector<std::uint32_t>> by_owner;
  for (const Qp& qp : table->qps) {
    if (failed(qp.state) && (qp.kernel_module.empty() || qp.type == QpType::XrcTgt)) by_owner[qp.pid].push_back(qp.qpn);
  }
  for (const auto& [pid, qpns] : by_owner) {
    const auto holder = std::ranges::find(at.device.holders, pid, &Holder::pid);
    const bool departed = pid && holder == at.device.holders.end();
    if (departed || static_cast<double>(qpns.size()) < at.limits.error_qps) continue;
    std::vector<std::string> shown;
    for (std::size_t i = 0; i < std::min(qpns.size(), kQpnsShown); ++i) shown.push_back(std::to_string(qpns[i]));
    ruling.findings.push_back(
        {.severity = Severity::Warning,
         .pid = pid,
         .summary =
             fmt::format("{} has {} in the error state on {}", pid ? holder_and_job(*holder) : "an unknown owner",
                         count_of(qpns.size(), "QP"), printable(at.device.name)),
         .evidence = {fmt::format("QPN {}{}", join(shown, ", "), qpns.size() > shown.size() ? " and more" : "")},
         .next = {"rdmatop triage JOB_LOG  # the first completion error says why", at.rdmatop("snapshot --qps")}});
  }
  return ruling;
}

}  // namespace

Ruling qp_error_state(const DeviceScope& at) {
  Ruling ruling = listed_failed_qps(at);
  // A refused request ends its QP, which may be destroyed before any list shows it.
  for (const PortActivity& activity : at.usage.ports) {
    const PortScope on_port{at, activity, *activity.port};
    const std::uint64_t refused = on_port.count(Signal::RemoteErrors);
    if (refused == 0 || !ruling.findings.empty()) continue;
    ruling.findings.push_back(
        {.severity = Severity::Warning,
         .summary = fmt::format("a peer refused a request from {} {}, and each refusal fails a QP", on_port.name(),
                                times(refused)),
         .evidence = on_port.changes({Signal::RemoteErrors, Signal::CompletionErrors}),
         .next = {"rdmatop triage JOB_LOG  # names the status and the peer"}});
  }
  return ruling;
}

Ruling cgroup_limit(const DeviceScope& at) {
  if (!sees_holders(at)) return Unchecked{std::string(kNoResourceCounts)};
  Ruling ruling;
  if (at.assessment.snapshot->has_blindspot(BlindspotKind::NoCgroups))
    ruling.unchecked = "the rdma cgroups are not visible";
  for (const Ceiling& ceiling : at.usage.ceilings) {
    const bool handles = ceiling.kind == CeilingKind::CgroupHandles;
    const auto severity = severity_at(at.limits, ceiling.share());
    if (!severity || (!handles && ceiling.kind != CeilingKind::CgroupObjects)) continue;
    // A job opens its contexts once, so having as many as it may is less dire than having all its objects.
    ruling.findings.push_back(
        {.severity = handles ? Severity::Warning : *severity,
         .pid = ceiling.pid,
         .summary = fmt::format("{} is {} {} on {}: {}", holder_and_job(holder_of(at, ceiling)),
                                ceiling.used >= ceiling.limit ? "at" : "near", ceiling_name(ceiling),
                                printable(at.device.name), ceiling_use(ceiling)),
         .evidence = under(at, ceiling),
         .next = {
             fmt::format("echo {} > {}  # in cgroup v1, below /sys/fs/cgroup/rdma",
                         shell_quote(fmt::format("{} {}=max", at.device.name, handles ? "hca_handle" : "hca_object")),
                         shell_quote(fmt::format("/sys/fs/cgroup{}{}/rdma.max",
                                                 ceiling.cgroup.starts_with('/') ? "" : "/", ceiling.cgroup)))}});
    ruling.findings.back().evidence.emplace_back(handles ? "at the limit, opening the device fails with EAGAIN"
                                                         : "at the limit, creating a QP, CQ or MR fails with EAGAIN");
  }
  return ruling;
}

Ruling memlock_limit(const DeviceScope& at) {
  if (!sees_holders(at)) return Unchecked{std::string(kNoResourceCounts)};
  Ruling ruling;
  if (any_process(at, [](const Process& p) { return !p.memlock_limit_bytes || !p.pinned_bytes; })) {
    ruling.unchecked = "a holder's limits cannot be read";
  }
  for (const Ceiling& ceiling : at.usage.ceilings) {
    if (ceiling.kind != CeilingKind::Memlock) continue;
    const Holder& holder = holder_of(at, ceiling);
    const bool tiny = static_cast<double>(ceiling.limit) < at.limits.memlock_least_bytes;
    const bool full = next_region_would_not_fit(ceiling, holder);
    const auto severity = severity_at(at.limits, ceiling.share());
    if (!severity && !tiny && !full) continue;
    Finding finding{.severity = severity.value_or(Severity::Warning),
                    .pid = ceiling.pid,
                    .summary = fmt::format(
                        "{} {}: {}", holder_and_job(holder),
                        severity || full ? "is running out of locked memory" : "has too low a memlock limit for RDMA",
                        ceiling_use(ceiling)),
                    .evidence = {fmt::format("VmPin is {} bytes; the soft limit is {}", format_count(ceiling.used),
                                             format_count(ceiling.limit))},
                    .next = {fmt::format("prlimit --pid {} --memlock=unlimited", *ceiling.pid),
                             "# for good: LimitMEMLOCK=infinity for slurmd or the container runtime"}};
    if (full) {
      finding.evidence.push_back(fmt::format("one more like its {} would not fit", count_of(*holder.mrs, "MR")));
    }
    finding.evidence.emplace_back(
        "at the limit, registering memory fails with ENOMEM, as does creating a QP on hardware");
    ruling.findings.push_back(std::move(finding));
  }
  return ruling;
}

Ruling map_count_limit(const DeviceScope& at) {
  if (!sees_holders(at)) return Unchecked{std::string(kNoResourceCounts)};
  Ruling ruling;
  if (any_process(at, [&](const Process& p) { return !p.mappings || !at.host.max_map_count; })) {
    ruling.unchecked = "a holder's mappings were not counted";
  }
  for (const Ceiling& ceiling : at.usage.ceilings) {
    const auto severity = severity_at(at.limits, ceiling.share());
    if (ceiling.kind != CeilingKind::MapCount || !severity) continue;
    ruling.findings.push_back({.severity = *severity,
                               .pid = ceiling.pid,
                               .summary = fmt::format("{} is running out of memory mappings (vm.max_map_count): {}",
                                                      holder_and_job(holder_of(at, ceiling)), ceiling_use(ceiling)),
                               .evidence = under(at, ceiling),
                               .next = {fmt::format("sysctl -w vm.max_map_count={}", ceiling.limit * 4)}});
    ruling.findings.back().evidence.emplace_back(
        at.driver().software ? "each QP takes two mappings here; at the limit, creating one fails with ENOMEM"
                             : "at the limit, mapping memory fails with ENOMEM");
  }
  return ruling;
}

}  // namespace rdmatop::analysis
