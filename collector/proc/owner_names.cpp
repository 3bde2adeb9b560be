#include "collector/proc/owner_names.hpp"

#include <fmt/format.h>
#include <pwd.h>

#include <vector>

#include "collector/proc/timed_read.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

std::optional<std::string> read_user_name(std::uint64_t uid) {
  std::vector<char> buffer(16384);
  passwd entry{}, *found = nullptr;
  ::getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? std::optional<std::string>(found->pw_name) : std::nullopt;
}

std::optional<Job> read_pod_name(const Job& job) {
  for (const std::string& folder : list_directory("/var/log/pods").value_or({})) {
    if (auto named = pod_named_by(folder, job)) return named;
  }
  // These links lead into those folders, and reading them needs no access to any log.
  for (const std::string& link : list_directory("/var/log/containers").value_or({})) {
    if (auto named = pod_named_by(read_link("/var/log/containers/" + link).value_or(""), job)) return named;
  }
  return std::nullopt;
}

std::optional<Job> read_array_task(int pid, Job job) {
  constexpr std::size_t kLargestEnvironment = std::size_t{16} << 20;
  const auto environment = read_file(fmt::format("/proc/{}/environ", pid), kLargestEnvironment);
  if (!environment || environment->empty()) return std::nullopt;
  job.name = array_task_name(*environment, job.id).value_or("");
  return job;
}

}  // namespace

std::optional<Job> pod_named_by(std::string_view path, Job job) {
  for (const std::string_view level : split(path, '/')) {
    const auto parts = split(level, '_');
    if (parts.size() != 3 || parts[2] != job.id) continue;
    job.pod_namespace = parts[0];
    job.name = parts[1];
    return job;
  }
  return std::nullopt;
}

std::optional<std::string> array_task_name(std::string_view environment, std::string_view job_number) {
  const auto number_in = [&](std::string_view start) -> std::optional<std::uint64_t> {
    for (const std::string_view entry : split(environment, '\0')) {
      if (entry.starts_with(start)) return parse_unsigned(entry.substr(start.size()));
    }
    return std::nullopt;
  };
  const auto job = number_in("SLURM_JOB_ID="), array = number_in("SLURM_ARRAY_JOB_ID=");
  const auto task = number_in("SLURM_ARRAY_TASK_ID=");
  if (!job || job != parse_unsigned(job_number) || !array || !task) return std::nullopt;
  return fmt::format("{}_{}", *array, *task);
}

template <class Key, class T, class Read>
std::shared_ptr<const T> OwnerNames::look_up(std::map<Key, Known<T>>& known, const Key& key, Read read) {
  constexpr std::size_t kMaxKept = 1024;
  constexpr Duration kPauseAfterFailure = 1min;
  if (known.size() > kMaxKept) known.clear();
  Known<T>& entry = known[key];
  if (!entry.value && mono_now() >= entry.ask_again_at)
    entry = {timed_read<T>(std::move(read)), mono_now() + kPauseAfterFailure};
  return entry.value;
}

void OwnerNames::add_to(Process& process) {
  const std::lock_guard lock(mutex_);
  if (const auto uid = process.uid) {
    if (const auto user = look_up(users_, *uid, [uid] { return read_user_name(*uid); })) process.user = *user;
  }
  if (!process.job || process.job->kind == JobKind::Container) return;
  const auto read = [pid = process.pid, job = *process.job] {
    return job.kind == JobKind::Pod ? read_pod_name(job) : read_array_task(pid, job);
  };
  if (const auto named = look_up(jobs_, process.job->label(), read)) process.job = *named;
}

}  // namespace rdmatop::collector
