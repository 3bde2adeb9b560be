#include "os/procfs.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/text.hpp"
#include "os/files.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

std::string_view word_after(std::string_view text, std::string_view line_start) {
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with(line_start)) continue;
    const auto rest = words(line.substr(line_start.size()));
    return rest.empty() ? std::string_view() : rest.front();
  }
  return {};
}

std::optional<Job> slurm_job(const std::vector<std::string_view>& levels) {
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (levels[i].starts_with("job_") && parse_unsigned(levels[i].substr(4)))
      return Job{JobKind::Slurm, std::string(levels[i].substr(4))};
    // Newer Slurm names the level by the job's unique ID instead.
    const bool below_stepd = i > 0 && levels[i - 1].ends_with("slurmstepd.scope");
    if (below_stepd && i + 1 < levels.size() && levels[i + 1].starts_with("step_"))
      return Job{JobKind::Slurm, std::string(levels[i])};
  }
  return std::nullopt;
}

/// "podUID" under cgroupfs; "kubepods-burstable-podUID.slice", with underscores, under systemd.
std::optional<Job> pod(std::string_view level) {
  constexpr std::size_t kShortestUid = 32;
  const std::size_t start = level.starts_with("pod") ? 0 : level.find("-pod");
  if (start == std::string_view::npos) return std::nullopt;
  std::string uid(level.substr(level.find("pod", start) + 3));
  uid.erase(std::min(uid.find_first_not_of("0123456789abcdef-_"), uid.size()));
  std::replace(uid.begin(), uid.end(), '_', '-');
  return uid.size() >= kShortestUid ? std::optional(Job{JobKind::Pod, uid}) : std::nullopt;
}

/// "ID" or "docker-ID.scope", or similar names from other runtimes.
std::optional<Job> container(std::string_view level) {
  constexpr std::size_t kIdLength = 64;
  constexpr std::size_t kShortIdLength = 12;
  if (level.ends_with(".scope")) level.remove_suffix(6);
  const std::string_view id = level.substr(level.find_last_not_of(kHexDigits) + 1);
  if (id.size() != kIdLength) return std::nullopt;
  return Job{JobKind::Container, std::string(id.substr(0, kShortIdLength))};
}

}  // namespace

bool parse_stat(std::string_view text, Process& process) {
  constexpr std::size_t kStartTimeAfterCommand = 19;
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(')');
  if (close == std::string_view::npos || open > close) return false;
  const auto fields = words(text.substr(close + 1));
  const auto start =
      fields.size() > kStartTimeAfterCommand ? parse_unsigned(fields[kStartTimeAfterCommand]) : std::nullopt;
  if (!start) return false;
  process.command = text.substr(open + 1, close - open - 1);
  process.start_ticks = *start;
  return true;
}

std::string_view status_field(std::string_view text, std::string_view key) {
  return word_after(text, std::string(key) + ':');
}

std::optional<std::uint64_t> parse_memlock_limit(std::string_view text) {
  const std::string_view soft = word_after(text, "Max locked memory");
  return soft == "unlimited" ? kUnlimited : parse_unsigned(soft);
}

bool is_memlock_exempt(std::string_view status, std::string_view uid_map) {
  const bool capable = (parse_hex(status_field(status, "CapEff")).value_or(0) >> CAP_IPC_LOCK & 1) != 0;
  return capable && (uid_map.empty() || words(uid_map) == std::vector<std::string_view>{"0", "0", "4294967295"});
}

std::optional<std::uint64_t> parse_kilobytes_line(std::string_view text, std::string_view label) {
  const std::optional<std::uint64_t> kilobytes = parse_unsigned(word_after(text, label));
  return kilobytes ? std::optional(*kilobytes * 1024) : std::nullopt;
}

std::optional<std::uint64_t> read_kilobytes_line(const std::string& path, std::string_view label) {
  return parse_kilobytes_line(read_file(path).value_or(""), label);
}

std::optional<std::uint64_t> count_map_lines(const char* path, const std::function<void()>& after_each_read) {
  const UniqueFd maps(::open(path, O_RDONLY | O_CLOEXEC));
  std::array<char, 16384> buffer;
  std::uint64_t lines = 0;
  while (maps) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(maps.get(), buffer.data(), buffer.size()));
    if (count <= 0) return count == 0 && lines > 0 ? std::optional(lines) : std::nullopt;
    lines += std::count(buffer.begin(), buffer.begin() + count, '\n');
    if (after_each_read) after_each_read();
  }
  return std::nullopt;
}

std::optional<Job> job_of_cgroup(std::string_view path) {
  const auto levels = split(path, '/');
  // A Slurm job can run in a pod, and a pod has containers. The scheduler's name is the most useful.
  if (auto job = slurm_job(levels)) return job;
  for (const auto recognise : {pod, container}) {
    for (const std::string_view level : levels) {
      if (auto job = recognise(level)) return job;
    }
  }
  return std::nullopt;
}

std::optional<std::string> parse_slurmstepd_title(std::string_view title) {
  constexpr std::string_view kStart = "slurmstepd: [";
  if (!title.starts_with(kStart)) return std::nullopt;
  const std::string_view number = title.substr(kStart.size(), title.find('.') - kStart.size());
  return parse_unsigned(number) ? std::optional(std::string(number)) : std::nullopt;
}

CgroupMembership parse_cgroups(std::string_view text) {
  CgroupMembership membership;
  std::vector<std::string_view> paths;
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const std::string_view path = line.substr(fields[0].size() + fields[1].size() + 2);
    const auto controllers = split(fields[1], ',');
    const bool has_rdma = std::find(controllers.begin(), controllers.end(), "rdma") != controllers.end();
    if (has_rdma || (fields[1].empty() && !membership.version_1)) {
      membership.path = path;
      membership.version_1 = has_rdma;
    }
    paths.push_back(path);
  }
  // In cgroup v1, Slurm uses only some controllers, so any of the paths may name the job.
  membership.job = job_of_cgroup(join({paths.begin(), paths.end()}, "/"));
  return membership;
}

std::optional<RdmaCharge> parse_rdma_charge(std::string_view text, std::string_view device) {
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = words(line);
    if (fields.empty() || fields.front() != device) continue;
    RdmaCharge charge;
    for (const std::string_view field : fields) {
      const std::uint64_t value = parse_unsigned(field.substr(field.find('=') + 1)).value_or(kUnlimited);
      if (field.starts_with("hca_handle=")) charge.handles = value;
      if (field.starts_with("hca_object=")) charge.objects = value;
    }
    return charge;
  }
  return std::nullopt;
}

}  // namespace rdmatop
