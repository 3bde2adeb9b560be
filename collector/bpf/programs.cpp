#include "collector/bpf/programs.hpp"

#include "collector/bpf/requirements.hpp"

#ifndef RDMATOP_TRACE

rdmatop::Result<std::unique_ptr<rdmatop::collector::BpfPrograms>> rdmatop::collector::BpfPrograms::load() {
  return can_trace().error();
}

#else

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/format.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "collector/bpf/libbpf.hpp"
#include "collector/bpf/object.hpp"
#include "collector/proc/process.hpp"
#include "core/text.hpp"
#include "os/files.hpp"
#include "os/log.hpp"

namespace rdmatop::collector {
namespace {

struct BpfDeleter {
  void operator()(bpf_object* object) const { LIBBPF(bpf_object__close)(object); }
  void operator()(bpf_link* link) const { LIBBPF(bpf_link__destroy)(link); }
  void operator()(ring_buffer* ring) const { LIBBPF(ring_buffer__free)(ring); }
};
template <class T>
using BpfOwned = std::unique_ptr<T, BpfDeleter>;

struct Kprobe {
  const char* program;
  const char* module;
  bool in_every_kernel = true;
  BpfOwned<bpf_link> link;
  std::optional<ino_t> tried_on;
  Status status;
};

/// Different for each time that the module is loaded. Nothing while it is absent, or not ready.
std::optional<ino_t> module_instance(const std::string& name) {
  const std::string folder = "/sys/module/" + name;
  struct stat about{};
  // A module that is built into the kernel has no initstate.
  if (::stat(folder.c_str(), &about) != 0 || read_attribute(folder + "/initstate").value_or("live") != "live")
    return std::nullopt;
  return about.st_ino;
}

int log_libbpf(libbpf_print_level level, const char* format, va_list arguments) {
  if (!is_logging() || level == LIBBPF_DEBUG) return 0;
  std::array<char, 4096> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  log_call("libbpf", trim(text.data()), "");
  return 0;
}

Error refused_by_kernel(std::string_view what) {
  const int errno_value = errno;
  return errno_error(what, errno_value)
      .with_hint(errno_value == EPERM || errno_value == EACCES
                     ? "a seccomp filter or a security module may forbid bpf(); -v shows libbpf's messages"
                     : "tracing needs Linux 5.11 or later, and 6.4 on arm64; -v shows libbpf's messages");
}

class LoadedPrograms final : public BpfPrograms {
 public:
  Status start(bool with_cgroups) {
    const std::string_view bytes = bpf_object_bytes();
    object_.reset(LIBBPF(bpf_object__open_mem)(bytes.data(), bytes.size(), nullptr));
    if (!object_) return errno_error("cannot open the BPF programs", errno);
    LIBBPF(bpf_program__set_autoload)(program("on_cgroup_charge"), with_cgroups);
    if (LIBBPF(bpf_object__load)(object_.get()) != 0) return refused_by_kernel("cannot load the BPF programs");
    answers_ = map("answers");

    trace_shared values{};
    if (struct stat own{}; !in_initial_pid_namespace() && ::stat("/proc/self/ns/pid", &own) == 0)
      values.pid_namespace = own.st_ino;
    ring_.reset(LIBBPF(ring_buffer__new)(map("records"), keep, &records_, nullptr));
    if (!ring_ || LIBBPF(bpf_map_update_elem)(map("shared"), &kOnlyKey, &values, BPF_ANY) != 0)
      return errno_error("cannot set up the BPF maps", errno);
    // By edge, since libbpf's own poll returns whenever the ring holds a record, woken or not.
    waker_ = UniqueFd(::epoll_create1(EPOLL_CLOEXEC));
    epoll_event edge{.events = EPOLLIN | EPOLLET};
    if (::epoll_ctl(waker_.get(), EPOLL_CTL_ADD, map("records"), &edge) != 0) return errno_error("epoll_ctl", errno);
    if (with_cgroups) cgroup_link_ = TRY(attach("on_cgroup_charge"));
    ioctl_link_ = TRY(attach("on_ioctl"));
    return {};
  }

  Status follow_modules() override {
    TRY(kprobes_allowed_);
    Status missing;
    std::string_view module;
    std::optional<ino_t> instance;
    for (Kprobe& kprobe : kprobes_) {
      if (std::exchange(module, kprobe.module) != kprobe.module) instance = module_instance(kprobe.module);
      if (std::exchange(kprobe.tried_on, instance) != instance) {
        kprobe.link.reset();
        auto link = instance ? attach(kprobe.program) : BpfOwned<bpf_link>();
        const bool fine = link || (!kprobe.in_every_kernel && link.error().errno_value == ENOENT);
        kprobe.status = fine ? Status() : link.error();
        if (link) kprobe.link = *std::move(link);
      }
      if (missing) missing = kprobe.status;
    }
    return missing;
  }

  void wait(Duration timeout) override {
    epoll_event woken{};
    ::epoll_wait(waker_.get(), &woken, 1, static_cast<int>(timeout / 1ms));
  }

  std::vector<trace_record> read() override {
    records_.reserve(kBatch);
    LIBBPF(ring_buffer__consume)(ring_.get());
    return std::exchange(records_, {});
  }

  std::uint64_t lost() const override {
    trace_shared values{};
    LIBBPF(bpf_map_lookup_elem)(map("shared"), &kOnlyKey, &values);
    // The kernel skips a program while another run of it is preempted on that CPU.
    bpf_prog_info about{};
    std::uint32_t size = sizeof about;
    LIBBPF(bpf_obj_get_info_by_fd)(LIBBPF(bpf_program__fd)(program("on_ioctl")), &about, &size);
    return values.lost + about.recursion_misses;
  }

  std::optional<trace_answer> ask(const std::function<void()>& request) const override {
    const auto thread = static_cast<std::uint32_t>(::syscall(SYS_gettid));
    trace_answer answer{};
    if (!kprobes_allowed_ || LIBBPF(bpf_map_update_elem)(answers_, &thread, &answer, BPF_ANY) != 0) return std::nullopt;
    request();
    LIBBPF(bpf_map_lookup_elem)(answers_, &thread, &answer);
    LIBBPF(bpf_map_delete_elem)(answers_, &thread);
    return answer.address != 0 && answer.attributes_at == 0 ? std::optional(answer) : std::nullopt;
  }

 private:
  static constexpr std::uint32_t kOnlyKey = 0;
  static constexpr std::size_t kBatch = 512;

  /// A negative result makes libbpf stop, after this record.
  static int keep(void* target, void* data, std::size_t size) {
    auto& records = *static_cast<std::vector<trace_record>*>(target);
    std::memcpy(&records.emplace_back(), data, std::min(size, sizeof(trace_record)));
    return records.size() < kBatch ? 0 : -1;
  }

  bpf_program* program(const char* name) const { return LIBBPF(bpf_object__find_program_by_name)(object_.get(), name); }
  int map(const char* name) const { return LIBBPF(bpf_object__find_map_fd_by_name)(object_.get(), name); }

  Result<BpfOwned<bpf_link>> attach(const char* name) const {
    const std::string what = fmt::format("cannot attach {}", LIBBPF(bpf_program__section_name)(program(name)));
    BpfOwned<bpf_link> link(LIBBPF(bpf_program__attach)(program(name)));
    if (!link) return refused_by_kernel(what);
    return link;
  }

  BpfOwned<bpf_object> object_;
  BpfOwned<ring_buffer> ring_;
  BpfOwned<bpf_link> ioctl_link_, cgroup_link_;
  UniqueFd waker_;
  int answers_ = -1;
  std::vector<trace_record> records_;
  const Status kprobes_allowed_ = can_use_kprobes();
  // Linux 5.17 and 5.18 added the two that are not in every kernel.
  std::array<Kprobe, 8> kprobes_{{{"on_close", "ib_uverbs"},
                                  {"on_qp_event", "ib_uverbs"},
                                  {"on_new_qp", "ib_core", false},
                                  {"on_port_event", "ib_core"},
                                  {"on_query_qp", "ib_core"},
                                  {"on_query_qp_return", "ib_core"},
                                  {"on_firmware_version", "ib_core"},
                                  {"on_firmware_result", "mlx5_core", false}}};
};

}  // namespace

Result<std::unique_ptr<BpfPrograms>> BpfPrograms::load() {
  TRY(can_trace());
  LIBBPF(libbpf_set_print)(log_libbpf);
  Status status;
  // One missing function fails the whole load, and a kernel can be built without the rdma cgroup.
  for (const bool with_cgroups : {true, false}) {
    auto programs = std::make_unique<LoadedPrograms>();
    status = programs->start(with_cgroups);
    if (status) return std::unique_ptr<BpfPrograms>(std::move(programs));
    if (status.error().errno_value != ESRCH) break;
  }
  return status.error();
}

}  // namespace rdmatop::collector

#endif
