#include "collector/trace/record_names.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "collector/proc/process.hpp"
#include "os/files.hpp"
#include "os/rdma_cgroup.hpp"

namespace rdmatop::collector {

RecordNames::RecordNames(std::string sysfs_root, DeviceFilter filter, ReaderSet disabled)
    : sysfs_root_(std::move(sysfs_root)), filter_(std::move(filter)), disabled_(std::move(disabled)) {}

const std::string& RecordNames::device_of(std::uint32_t rdev) {
  constexpr int kMinorBits = 20;
  const auto [known, added] = devices_.try_emplace(rdev);
  if (!added) return known->second;
  const std::string link = fmt::format("{}/dev/char/{}:{}", sysfs_root_, rdev >> kMinorBits, rdev % (1U << kMinorBits));
  const std::string name = read_attribute(link + "/ibdev").value_or("");
  if (base_name(read_link(link).value_or("")).starts_with("uverbs") && filter_.admits(name)) known->second = name;
  return known->second;
}

/// A cgroup's id is the inode of its folder.
const std::string& RecordNames::cgroup_path(std::uint64_t id) {
  namespace fs = std::filesystem;
  const auto [known, added] = cgroups_.try_emplace(id);
  const std::string root = sysfs_root_ + "/fs/cgroup";
  if (!added || !path_exists(root + "/cgroup.controllers")) return known->second;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end && known->second.empty(); entry.increment(error)) {
    struct stat about{};
    if (std::error_code gone;
        entry->is_directory(gone) && ::stat(entry->path().c_str(), &about) == 0 && about.st_ino == id)
      known->second = entry->path().string().substr(root.size());
  }
  return known->second;
}

RecordNames::Caller& RecordNames::caller_of(const trace_record& record) {
  const std::string_view command(record.command, ::strnlen(record.command, sizeof record.command));
  const bool has_identity = record.cgroup_id != 0;
  Caller& caller = callers_[record.pid];
  const bool same = !has_identity || (caller.cgroup_id == record.cgroup_id && caller.thread_group_name == command);
  if (!caller.process || !same) {
    const auto pid = static_cast<int>(record.pid);
    const bool may_read = pid != 0 && !disabled_.contains(Reader::Processes);
    ProcessReading reading = may_read ? read_process(pid) : ProcessReading{{.pid = pid}};
    Process& process = reading.process;
    if (has_identity) std::tie(process.command, process.uid) = std::pair(command, record.uid);
    if (has_identity && process.cgroup.empty() && !disabled_.contains(Reader::Cgroups)) {
      process.cgroup = cgroup_path(record.cgroup_id);
      process.job = job_of_cgroup(process.cgroup);
    }
    if (!disabled_.contains(Reader::Names)) owner_names_.add_to(process);
    caller = {std::make_shared<const Process>(std::move(process)), reading.cgroup_version_1, record.cgroup_id,
              std::string(command)};
  }
  caller.used_at = MonoTime(Duration(record.time_ns));
  return caller;
}

std::optional<CgroupLimit> RecordNames::limit_of(Caller& caller, const std::string& device, int resource) const {
  const auto [known, added] = caller.limits.try_emplace({device, resource});
  if (!added || disabled_.contains(Reader::Cgroups)) return known->second;
  const auto cgroup = read_rdma_cgroup({caller.process->cgroup, caller.cgroup_version_1}, device, sysfs_root_);
  std::uint64_t least_room = kUnlimited;
  for (const CgroupLimit& limit : cgroup ? cgroup->limits : std::vector<CgroupLimit>()) {
    const auto [used, most] = resource == TRACE_CGROUP_HANDLES ? std::pair(limit.handles, limit.max_handles)
                                                               : std::pair(limit.objects, limit.max_objects);
    const std::uint64_t room = most - std::min(used, most);
    if (most == kUnlimited || room >= least_room) continue;
    least_room = room;
    known->second = limit;
  }
  return known->second;
}

std::optional<NamedRecord> RecordNames::name(const trace_record& record, WallTime boot) {
  static const auto own_pid = static_cast<std::uint32_t>(::getpid());
  NamedRecord named{record, boot + Duration(record.time_ns)};
  if (record.kind == TRACE_QP_EVENT || record.kind == TRACE_PORT_EVENT) return named;
  named.device = device_of(record.rdev);
  if (named.device.empty()) return std::nullopt;
  named.is_own = record.pid == own_pid;
  // These two take their process from the QP.
  if (record.error == 0 && (record.kind == TRACE_MODIFY_QP || record.kind == TRACE_CLOSE)) return named;
  Caller& caller = caller_of(record);
  named.process = caller.process;
  if (record.notes.cgroup_refusal != 0) named.cgroup = limit_of(caller, named.device, record.notes.cgroup_refusal);
  return named;
}

void RecordNames::forget_what_may_change() {
  constexpr std::size_t kMaxCgroups = 1024;
  // A job's cgroup goes with its last process, so what was read when the device was opened is kept for a while.
  static constexpr Duration kCallerLifetime = 1min;
  devices_.clear();
  if (cgroups_.size() > kMaxCgroups) cgroups_.clear();
  std::erase_if(callers_, [](const auto& entry) { return mono_now() - entry.second.used_at > kCallerLifetime; });
  for (auto& [pid, caller] : callers_) caller.limits.clear();
}

}  // namespace rdmatop::collector
