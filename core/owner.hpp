#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/named_enum.hpp"

namespace rdmatop {

/// A limit that is known to be off, as opposed to unknown.
inline constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

enum class JobKind { Slurm, Pod, Container };
constexpr auto enum_names(JobKind) { return names("slurm", "pod", "container"); }

struct Job {
  JobKind kind = JobKind::Slurm;
  std::string id;    ///< A job number, a pod's UID or a short container ID.
  std::string name;  ///< Where people know it by another: a pod's name, or "4711_3" in a Slurm job array.
  std::string pod_namespace;

  /// For programs: "slurm:4711"
  std::string label() const { return std::string(name_of(kind)) + ":" + id; }
  /// For people, and printable: "slurm:4711_3", "pod:training/worker-0"
  std::string title() const;
  bool operator==(const Job&) const = default;
};

/// One cgroup's limit on one device. Objects are all verbs objects together; handles are open contexts.
struct CgroupLimit {
  std::string path;  ///< Below the controller's mount point.
  std::uint64_t objects = 0;
  std::uint64_t max_objects = kUnlimited;
  std::uint64_t handles = 0;
  std::uint64_t max_handles = kUnlimited;
};

struct Process {
  int pid = 0;
  std::uint64_t start_ticks = 0;  ///< With the PID, identifies a process: PIDs are reused.
  std::string command;            ///< Raw, and chosen by the process: pass it through printable().
  std::optional<std::uint64_t> uid;
  std::string user;
  std::string cgroup;
  std::optional<Job> job;
  std::optional<std::uint64_t> memlock_limit_bytes;  ///< The soft limit, or kUnlimited.
  std::optional<std::uint64_t> pinned_bytes;         ///< VmPin, over all devices.
  bool memlock_exempt = false;                       ///< Holds CAP_IPC_LOCK.
  std::optional<std::uint64_t> mappings;             ///< Only with Demand::process_limits.
  /// NCCL_IB_TC, NCCL_IB_SL and NCCL_IB_GID_INDEX where set. Only with Demand::process_limits.
  std::map<std::string, std::string> nccl_settings;
  bool nccl_settings_incomplete = false;  ///< Some source was not read, so a missing setting is unknown, not unset.

  /// Printable: "python3 (pid 4242)"
  std::string label() const;
  /// Printable: "python3 (pid 4242) of slurm:4711"
  std::string label_with_job() const;
};

enum class OwnerKind { Process, Kernel, Unknown };
constexpr auto enum_names(OwnerKind) { return names("process", "kernel", "unknown"); }

/// How a process was found to be the owner. Unknown comes only from a newer release's recording.
enum class Attribution { Thread, Context, Remembered, Elimination, Unknown };
constexpr auto enum_names(Attribution) { return names("thread", "context", "remembered", "elimination", "unknown"); }

/// What one process, or one kernel module, holds on one device.
struct Owner {
  OwnerKind kind = OwnerKind::Process;
  Process process;  ///< For a Process.
  Attribution attribution = Attribution::Thread;
  std::string kernel_module;    ///< For Kernel.
  std::vector<int> candidates;  ///< For Unknown: the processes that may be the owner.

  std::uint64_t qps = 0;
  /// Whether `qps` was counted in a current list. Otherwise it is estimated from the use counts of the PDs.
  bool exact = false;
  std::uint64_t devx_qps = 0;  ///< Those created while tracing. They are not among `qps`.
  /// Unknown where the device has too many of that kind to list cheaply.
  std::optional<std::uint64_t> cqs, mrs, mr_bytes, pds, srqs, contexts, cm_ids;

  /// The limits on this device in the process's cgroup and its ancestors, innermost first.
  std::vector<CgroupLimit> cgroup_limits;

  std::optional<int> pid() const { return kind == OwnerKind::Process ? std::optional(process.pid) : std::nullopt; }
  /// For people, and printable: "python3 (pid 4242)", "kernel (ib_core)", "unknown (pid 17 or 18)".
  std::string label() const;
  /// "python3 (pid 4242) of slurm:4711"
  std::string label_with_job() const { return pid() ? process.label_with_job() : label(); }
};

}  // namespace rdmatop
