#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/holder.hpp"

/// The text of procfs and cgroup files, as values. No I/O.
namespace rdmatop::collector {

/// The command and start time from /proc/PID/stat. The command may hold anything, parentheses and newlines too.
bool parse_stat(std::string_view text, Process& process);
/// The first word after "KEY:" in /proc/PID/status.
std::string_view status_field(std::string_view text, std::string_view key);
/// The soft limit from /proc/PID/limits, or kUnlimited.
std::optional<std::uint64_t> parse_memlock_limit(std::string_view text);

struct CgroupMembership {
  std::string path;  ///< In the hierarchy that has the rdma controller.
  bool version_1 = false;
  std::optional<Job> job;
};
/// From /proc/PID/cgroup.
CgroupMembership parse_cgroups(std::string_view text);
std::optional<Job> job_of_cgroup(std::string_view path);

struct RdmaCharge {
  std::uint64_t handles = 0, objects = 0;  ///< kUnlimited for "max".
};
/// A device's line in rdma.max or rdma.current.
std::optional<RdmaCharge> parse_rdma_charge(std::string_view text, std::string_view device);

}  // namespace rdmatop::collector
