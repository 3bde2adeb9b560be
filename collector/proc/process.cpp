#include "collector/proc/process.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <future>
#include <system_error>
#include <thread>

#include "core/text.hpp"
#include "os/files.hpp"
#include "os/nccl_config.hpp"
#include "os/procfs.hpp"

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
    // The link alone is read: stat() on a descriptor of a dead network mount would hang.
    const auto target = read_link(folder + '/' + descriptor);
    if (!target && target.error().errno_value != ENOENT) return target.error();
    if (target && target->ends_with(suffix)) ++count;
    progress.beat();
  }
  return count;
}

/// Even a regular file hangs on a dead network mount, where home folders often are. So a thread reads the files, and is
/// left behind if it is late.
std::vector<NcclSetting> with_conf_files_in_time(int pid, const std::vector<NcclSetting>& environment) {
  constexpr std::chrono::milliseconds kTimeout{250};
  constexpr int kMaxReaders = 16;
  static std::atomic<int> readers{0};
  if (readers >= kMaxReaders) return environment;
  std::packaged_task<std::vector<NcclSetting>()> task([pid, settings = environment]() mutable {
    ++readers;
    add_nccl_conf_files(pid, settings);
    --readers;
    return std::move(settings);
  });
  std::future<std::vector<NcclSetting>> answer = task.get_future();
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error&) {
    return environment;
  }
  return answer.wait_for(kTimeout) == std::future_status::ready ? answer.get() : environment;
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

bool in_initial_pid_namespace() {
  constexpr ino_t kInitialNamespace = 0xeffffffc;  // PROC_PID_INIT_INO
  struct stat link{};
  return ::stat("/proc/self/ns/pid", &link) == 0 && link.st_ino == kInitialNamespace;
}

std::optional<int> process_of_thread(int thread) {
  if (const auto pid = parse_unsigned(status_field(proc_text(thread, "status"), "Tgid"))) return static_cast<int>(*pid);
  // Without /proc, the null signal still tells whether the thread is its process's first.
  if (::tgkill(thread, thread, 0) == 0 || errno == EPERM) return thread;
  return std::nullopt;
}

std::optional<std::uint64_t> start_ticks_of(int pid) {
  Process process;
  return parse_stat(proc_text(pid, "stat"), process) ? std::optional(process.start_ticks) : std::nullopt;
}

ProcessReading read_process(int pid) {
  Process process{.pid = pid};
  if (!parse_stat(proc_text(pid, "stat"), process)) return {process};
  const std::string status = proc_text(pid, "status");
  process.uid = parse_unsigned(status_field(status, "Uid"));
  process.pinned_bytes = parse_kilobytes_line(status, "VmPin:");
  process.memlock_exempt = is_memlock_exempt(status, proc_text(pid, "uid_map"));
  process.memlock_limit_bytes = parse_memlock_limit(proc_text(pid, "limits"));
  CgroupMembership membership = parse_cgroups(proc_text(pid, "cgroup"));
  process.cgroup = std::move(membership.path);
  process.job = std::move(membership.job);
  return {process, membership.version_1};
}

std::optional<std::uint64_t> count_mappings(int pid, Heartbeat& progress) {
  if (!proc_is_ours()) return std::nullopt;
  return count_map_lines(proc_path(pid, "maps").c_str(), [&] { progress.beat(); });
}

std::map<std::string, std::string> read_nccl_settings(int pid) {
  constexpr std::size_t kLongestValue = 32;
  if (!proc_is_ours()) return {};
  const Result<std::vector<NcclSetting>> environment = read_nccl_environment(pid);
  if (!environment) return {};
  const std::vector<NcclSetting> all = with_conf_files_in_time(pid, *environment);
  std::map<std::string, std::string> kept;
  for (const char* name : {"NCCL_IB_TC", "NCCL_IB_SL", "NCCL_IB_GID_INDEX"}) {
    if (const NcclSetting* setting = find_nccl_setting(all, name)) kept[name] = setting->value.substr(0, kLongestValue);
  }
  return kept;
}

DeviceFileOwners find_owners_of(const std::string& file, Heartbeat& progress) {
  if (!proc_is_ours() || file.empty()) return {};
  // Mounted with hidepid, /proc leaves others' processes out without a word; the first process shows whether it does.
  DeviceFileOwners owners{.complete = in_initial_pid_namespace() && path_exists("/proc/1/stat")};
  for (const std::string& entry : list_directory("/proc").value_or({})) {
    const auto pid = parse_unsigned(entry);
    if (!pid) continue;
    const auto count = count_descriptors("/proc/" + entry + "/fd", "/infiniband/" + file, progress);
    if (count && *count > 0) owners.descriptors_by_pid[static_cast<int>(*pid)] = *count;
    if (!count && count.error().errno_value != ENOENT && count.error().errno_value != ESRCH) owners.complete = false;
  }
  return owners;
}

}  // namespace rdmatop::collector
