#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/owner.hpp"

/// procfs and cgroup files, as values.
namespace rdmatop {

/// The command and start time from /proc/PID/stat. The command may hold anything, parentheses and newlines too.
bool parse_stat(std::string_view text, Process& process);
/// The first word after "KEY:" in /proc/PID/status.
std::string_view status_field(std::string_view text, std::string_view key);
/// The soft limit from /proc/PID/limits, or kUnlimited.
std::optional<std::uint64_t> parse_memlock_limit(std::string_view text);
/// From /proc/PID/status and uid_map. CAP_IPC_LOCK lifts the limit only in the first user namespace, which maps every
/// ID.
bool is_memlock_exempt(std::string_view status, std::string_view uid_map);
/// The value of a "Key:  123 kB" line, in bytes. `label` is "Key:".
std::optional<std::uint64_t> parse_kilobytes_line(std::string_view text, std::string_view label);
/// The same, from a file such as /proc/meminfo.
std::optional<std::uint64_t> read_kilobytes_line(const std::string& path, std::string_view label);
/// The lines of /proc/PID/maps. Allocates nothing: at vm.max_map_count an allocation can fail.
std::optional<std::uint64_t> count_map_lines(const char* path, const std::function<void()>& after_each_read = {});

struct CgroupMembership {
  std::string path;  ///< In the hierarchy that has the rdma controller.
  bool version_1 = false;
  std::optional<Job> job;
};
/// From /proc/PID/cgroup.
CgroupMembership parse_cgroups(std::string_view text);
std::optional<Job> job_of_cgroup(std::string_view path);
/// "4711" from "slurmstepd: [4711.0]".
std::optional<std::string> parse_slurmstepd_title(std::string_view title);

struct RdmaCharge {
  std::uint64_t handles = 0, objects = 0;  ///< kUnlimited for "max".
};
/// A device's line in rdma.max or rdma.current.
std::optional<RdmaCharge> parse_rdma_charge(std::string_view text, std::string_view device);

}  // namespace rdmatop
