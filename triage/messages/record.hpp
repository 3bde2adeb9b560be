#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "triage/messages/log_time.hpp"
#include "triage/verdict.hpp"

namespace rdmatop::triage {

/// The kind of a message. The order has no meaning.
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
  // Other failures.
  ProcessError,  ///< A cause in the reporting process that is not RDMA.
  Killed,        ///< A launcher or the kernel says that a process or a host died.
  Disagreement,  ///< Ranks disagree about a collective or their devices.
  SocketError,
  PeerGone,
  Watchdog,
  Warning,   ///< An NCCL WARN that matches no pattern.
  FollowOn,  ///< A result of an earlier error.
  // Context.
  Retry,
  Exception,
  Failover,
  Harmless,
  Address,
  Devices,
  Network,
  Setting,
  Version,
  Rank,
  Nodes,
  Channels,
  InitDone,
  Progress,
  RemotePort,  ///< UCX's second line, with the peer's LID or GID.
  StrayErrno,  ///< NVSHMEM writes a status and its text separately, and other ranks' output may come between.
  Count,
};

/// The roles of error messages. The others describe the job.
inline constexpr std::array kErrorRoles = {
    Role::Completion, Role::FailedCall, Role::CqeDump,      Role::Async,    Role::Kernel,       Role::Flush,
    Role::OpenFailed, Role::NoDevice,   Role::ProcessError, Role::Killed,   Role::Disagreement, Role::SocketError,
    Role::PeerGone,   Role::Watchdog,   Role::Warning,      Role::FollowOn,
};

constexpr bool is_error(Role role) { return std::ranges::find(kErrorRoles, role) != kErrorRoles.end(); }

/// Without a device NCCL falls back to sockets, so that error alone does not stop a job.
constexpr bool is_failure(Role role) { return is_error(role) && role != Role::NoDevice; }

/// Errors that say that something failed, but not what.
constexpr bool names_no_cause(Role role) {
  return role == Role::Flush || role == Role::PeerGone || role == Role::Watchdog || role == Role::Warning ||
         role == Role::FollowOn;
}

/// What a message says, without its time and place in the log. Messages with the same Facts are repeats.
struct Facts {
  Role role = Role::Harmless;
  FailureClass failure = FailureClass::NotRdma;
  bool prefixed = false;  ///< False for a bare message, such as PyTorch's copy of the last error.
  std::optional<int> status, errno_value, event, port;
  std::optional<std::uint32_t> vendor_error;
  std::optional<std::uint32_t> rank;
  std::string_view subject;  ///< From its MessagePattern.
  std::string_view host;     ///< As the process names it.
  std::string_view label;    ///< The host as a launcher or a log collector names it, or the launcher's task number.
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
  std::uint32_t count = 1;  ///< With the later copies of its line in the same block.
};

}  // namespace rdmatop::triage
