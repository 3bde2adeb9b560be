#include "collector/proc/process.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <memory>

#include "collector/proc/timed_read.hpp"
#include "core/text.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "os/nccl_config.hpp"
#include "os/procfs.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::collector {
namespace {

std::string proc_path(int pid, const char* file) { return "/proc/" + std::to_string(pid) + '/' + file; }

std::string proc_text(int pid, const char* file) {
  return proc_is_ours() ? read_file(proc_path(pid, file)).value_or("") : "";
}

/// Counts the descriptors whose target ends with `suffix`.
Result<int> count_descriptors(const std::string& folder, const std::string& suffix, Heartbeat& progress) {
  int count = 0;
  for (const std::string& descriptor : TRY(list_directory(folder))) {
    // Only the link is read: stat() on a descriptor of a dead network mount would hang.
    const auto target = read_link(folder + '/' + descriptor);
    if (!target && target.error().errno_value != ENOENT) return target.error();
    if (target && target->ends_with(suffix)) ++count;
    progress.beat();
  }
  return count;
}

bool is_denial(int errno_value) { return errno_value == EACCES || errno_value == EPERM; }

/// Opening environ needs every permission that maps, environ and fd need, and does not take the memory lock.
bool details_are_denied(int pid) {
  const std::string path = proc_path(pid, "environ");
  return !logged("open", path, [&] { return UniqueFd(::open(path.c_str(), O_RDONLY | O_CLOEXEC)); }) &&
         is_denial(errno);
}

/// Null if a file could not be read in time. Home folders are often on NFS, where a read can hang.
std::shared_ptr<const std::vector<NcclSetting>> with_conf_files(int pid, std::vector<NcclSetting> settings) {
  return timed_read<std::vector<NcclSetting>>([pid, settings = std::move(settings)]() mutable {
    return add_nccl_conf_files(pid, settings) ? std::optional(std::move(settings)) : std::nullopt;
  });
}

/// Newer Slurm names the cgroup by an ID that people never see. The job's number is in the title of the slurmstepd
/// above the process, which any user may read.
std::optional<std::string> slurm_job_number(int pid) {
  constexpr int kMaxAncestors = 16;
  for (int level = 0; level < kMaxAncestors && pid > 1; ++level) {
    const std::string status = proc_text(pid, "status");
    // Reading a title takes the process's memory lock, so no other is read.
    if (status_field(status, "Name") == "slurmstepd") return parse_slurmstepd_title(proc_text(pid, "cmdline"));
    pid = static_cast<int>(parse_unsigned(status_field(status, "PPid")).value_or(0));
  }
  return std::nullopt;
}

}  // namespace

bool proc_is_ours() {
  // NSpid lists our PID in each namespace from that of /proc down to our own.
  static const bool ours = [] {
    const std::string status = read_file("/proc/self/status").value_or("");
    const std::string own = std::to_string(::getpid());
    return status_field(status, "Pid") == own &&
           (!contains(status, "\nNSpid:") || contains(status, "\nNSpid:\t" + own + '\n'));
  }();
  return ours;
}

bool has_capability(int capability) {
  const std::string status = read_file("/proc/self/status").value_or("");
  return (parse_hex(status_field(status, "CapEff")).value_or(0) >> capability & 1) != 0;
}

std::optional<bool> in_host_namespace(const std::string& kind) {
  const auto own = read_link("/proc/self/ns/" + kind);
  if (!own) return std::nullopt;
  // PROC_PID_INIT_INO, PROC_USER_INIT_INO and PROC_CGROUP_INIT_INO in the kernel's proc_ns.h.
  return *own == "pid:[4026531836]" || *own == "user:[4026531837]" || *own == "cgroup:[4026531835]";
}

std::optional<int> process_of_thread(int thread) {
  if (const auto pid = parse_unsigned(status_field(proc_text(thread, "status"), "Tgid"))) return static_cast<int>(*pid);
  // Without /proc, the null signal still tells whether the thread is its process's first.
  if (::syscall(SYS_tgkill, thread, thread, 0) == 0 || errno == EPERM) return thread;
  return std::nullopt;
}

std::optional<std::uint64_t> start_ticks_of(int pid) {
  Process process;
  return parse_stat(proc_text(pid, "stat"), process) ? std::optional(process.start_ticks) : std::nullopt;
}

ProcessReading read_process(int pid) {
  Process process{.pid = pid, .nccl_settings_incomplete = true};
  // With hidepid, /proc has no folder for another user's process, but the null signal shows that it exists.
  if (!parse_stat(proc_text(pid, "stat"), process))
    return {.process = process, .denied = proc_is_ours() && ::kill(pid, 0) != 0 && errno == EPERM};
  const std::string status = proc_text(pid, "status");
  process.uid = parse_unsigned(status_field(status, "Uid"));
  process.pinned_bytes = parse_kilobytes_line(status, "VmPin:");
  process.memlock_exempt = is_memlock_exempt(status, proc_text(pid, "uid_map"));
  process.memlock_limit_bytes = parse_memlock_limit(proc_text(pid, "limits"));
  CgroupMembership membership = parse_cgroups(proc_text(pid, "cgroup"));
  process.cgroup = std::move(membership.path);
  process.job = std::move(membership.job);
  if (process.job && process.job->kind == JobKind::Slurm && !parse_unsigned(process.job->id))
    process.job->id = slurm_job_number(pid).value_or(process.job->id);
  return {process, membership.version_1, details_are_denied(pid)};
}

std::optional<std::uint64_t> count_mappings(int pid, Heartbeat& progress) {
  if (!proc_is_ours()) return std::nullopt;
  const std::string path = proc_path(pid, "maps");
  return logged("read", path, [&] { return count_map_lines(path.c_str(), [&] { progress.beat(); }); });
}

void read_nccl_settings(Process& process) {
  constexpr std::size_t kLongestValue = 32;
  if (!proc_is_ours()) return;
  const Result<std::vector<NcclSetting>> environment = read_nccl_environment(process.pid);
  if (!environment) return;
  const auto all = with_conf_files(process.pid, *environment);
  process.nccl_settings_incomplete = !all;
  for (const char* name : {"NCCL_IB_TC", "NCCL_IB_SL", "NCCL_IB_GID_INDEX"}) {
    if (const NcclSetting* setting = find_nccl_setting(all ? *all : *environment, name))
      process.nccl_settings[name] = setting->value.substr(0, kLongestValue);
  }
}

DeviceFileOwners find_owners_of(const std::string& file, Heartbeat& progress) {
  if (!proc_is_ours() || file.empty()) return {};
  // With hidepid, /proc silently leaves out other users' processes, PID 1 among them.
  const bool hidden = !path_exists("/proc/1/stat");
  DeviceFileOwners owners{.complete = in_initial_pid_namespace() && !hidden, .denied = hidden};
  for (const std::string& entry : list_directory("/proc").value_or({})) {
    const auto pid = parse_unsigned(entry);
    if (!pid) continue;
    const auto count = count_descriptors("/proc/" + entry + "/fd", "/infiniband/" + file, progress);
    if (count && *count > 0) owners.descriptors_by_pid[static_cast<int>(*pid)] = *count;
    if (!count && count.error().errno_value != ENOENT && count.error().errno_value != ESRCH) owners.complete = false;
    if (!count && is_denial(count.error().errno_value)) owners.denied = true;
  }
  return owners;
}

}  // namespace rdmatop::collector
