#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "triage/messages/log_time.hpp"
#include "triage/verdict.hpp"

namespace rdmatop::triage {

/// The kind of a message. The functions below rely on the order of the parts.
enum class Role : std::uint8_t {
  // RDMA evidence.
  Completion,
  FailedCall,
  CqeDump,  ///< libmlx5's copy of a completion, which the library above it usually reports too.
  Async,
  Kernel,  ///< An event of the NIC in the kernel log.
  Flush,
  OpenFailed,
  NoDevice,
  Unrecognized,  ///< Plainly an RDMA error. Like Warning, it counts only where no other row matches the line.
  // Other failures.
  ProcessError,  ///< A cause in the reporting process that is not RDMA.
  Killed,        ///< A launcher or the kernel says that a process or a host died.
  Disagreement,  ///< Ranks disagree about a collective or their devices.
  SocketError,
  PeerGone,
  Watchdog,
  Warning,   ///< An NCCL WARN that matches no pattern.
  FollowOn,  ///< A result of an earlier error.
  // How a run ended, in the words of its launcher, its scheduler or the program.
  Exit,        ///< A task ended with an error.
  WorkerExit,  ///< The same from torchrun, of which each host has one.
  Signalled,
  Restart,
  TimeLimit,
  Preempted,
  NodeFailure,
  Finished,
  // Other events.
  Closed,      ///< NCCL destroyed a communicator in good order.
  RankCounts,  ///< The collectives that PyTorch had enqueued and completed on a rank.
  Retry,
  Exception,
  Failover,
  Hint,        ///< No failure in itself, but it tells the cause of one.
  RemotePort,  ///< UCX's second line, with the peer's LID or GID.
  StrayErrno,  ///< NVSHMEM writes a status and its text separately, and other ranks' output may come between.
  Harmless,
  InitDone,
  Progress,
  // What describes the job.
  Start,  ///< NCCL's first line in a process, with its address.
  Address,
  Devices,
  Network,
  Setting,
  Version,
  Rank,
  Nodes,
  Channels,
  Count,
};

constexpr bool is_error(Role role) { return role <= Role::FollowOn; }
constexpr bool is_notice(Role role) { return role >= Role::Exit && role <= Role::Finished; }
constexpr bool describes_the_job(Role role) { return role >= Role::Start; }

/// The kernel prints some of these, beside those of its own table.
constexpr bool is_in_kernel_logs(Role role) { return role == Role::Killed; }

/// Without a device NCCL falls back to sockets, so that error alone does not stop a job.
constexpr bool is_failure(Role role) { return is_error(role) && role != Role::NoDevice; }

/// Errors that say that something failed, but not what.
constexpr bool names_no_cause(Role role) {
  return role == Role::Flush || role == Role::PeerGone || role == Role::Watchdog || role == Role::Warning ||
         role == Role::FollowOn || role == Role::Exit || role == Role::WorkerExit;
}

struct MessagePattern;

/// What a message says, without its time and place in the log. Messages with the same Facts are repeats.
struct Facts {
  Role role = Role::Harmless;
  FailureClass failure = FailureClass::NotRdma;
  bool prefixed = false;  ///< False for a bare message, such as PyTorch's copy of the last error.
  bool from_kernel = false;
  bool in_pod = false;  ///< Its label is the name of a pod.
  std::optional<int> status, errno_value, event, port;
  std::optional<std::uint32_t> vendor_error;
  std::optional<std::uint32_t> rank;
  std::uint32_t wait_seconds = 0;               ///< Of a watchdog.
  std::int64_t enqueued = -1, completed = -1;   ///< PyTorch's own value for none.
  const MessagePattern* explanation = nullptr;  ///< Its pattern, if that points to causes.
  std::string_view subject;                     ///< From its MessagePattern.
  std::string_view host;                        ///< As the process names it.
  std::string_view label;  ///< The host as a launcher or a log collector names it, or the launcher's task number.
  std::string_view device, other_device;
  std::string_view peer, peer_device;
  std::string_view local_gid, remote_gid;
  std::string_view name, value;
};

inline bool is_task_number(std::string_view label) {
  return !label.empty() && label.find_first_not_of("0123456789") == std::string_view::npos;
}

/// One message. Its text is borrowed from its block.
struct Record {
  Facts facts;
  std::optional<LogTime> time;
  std::uint32_t line = 0;  ///< Newlines before it in its block.
  std::string_view text;
  std::uint32_t count = 1;         ///< With the later copies of its line in the same block.
  std::uint32_t pid = 0, gpu = 0;  ///< From NCCL's prefix, for Role::Start and Role::Rank.
  std::uint32_t source_line = 0;   ///< In an export or a reversed log, as the user has it.
};

}  // namespace rdmatop::triage
