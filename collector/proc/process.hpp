#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/owner.hpp"
#include "os/heartbeat.hpp"

/// Other processes, through /proc. Where that belongs to another PID namespace, its numbers mean other processes, and
/// nothing is read from it.
namespace rdmatop::collector {

bool proc_is_ours();
bool in_initial_pid_namespace();

/// The process that a thread belongs to. The kernel reports threads as resolver.
std::optional<int> process_of_thread(int thread);
/// Unknown for a process that is gone, or hidden from us.
std::optional<std::uint64_t> start_ticks_of(int pid);

struct ProcessReading {
  Process process;
  bool cgroup_version_1 = false;
};
/// What can be read without touching the process. At least the PID is set.
ProcessReading read_process(int pid);

// These two take the process's memory lock.
std::optional<std::uint64_t> count_mappings(int pid, Heartbeat& progress);
/// The three that findings use, from the environment and nccl.conf.
std::map<std::string, std::string> read_nccl_settings(int pid);

struct DeviceFileOwners {
  std::map<int, int> descriptors_by_pid;
  /// False where some process could not be looked at, or not be seen at all.
  bool complete = false;
};
/// Who has /dev/infiniband/FILE open. Walks every descriptor of every process.
DeviceFileOwners find_owners_of(const std::string& file, Heartbeat& progress);

}  // namespace rdmatop::collector
