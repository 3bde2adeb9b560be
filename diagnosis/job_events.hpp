#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/causes.hpp"
#include "core/failure_class.hpp"
#include "diagnosis/failed_paths.hpp"
#include "diagnosis/suspect.hpp"

/// What happened in one run of a job, with nothing left of how it was worded.
namespace rdmatop::diagnosis {

/// How far the clocks of two hosts may differ.
inline constexpr Duration kClockSkew = 5s;
/// PyTorch's watchdog waits up to half an hour.
inline constexpr Duration kLongestWatchdogWait = 35min;
/// What happens on more hosts than this at once is not caused by one of them.
inline constexpr std::size_t kFewHosts = 3;
/// Steps that were in flight, or in a buffer, are still printed after a failure. This many show that a job went on.
inline constexpr std::uint32_t kStepsThatShowWork = 3;

enum class EventKind : std::uint8_t {
  // Verbs.
  Timeout,      ///< The peer sent no ACK.
  RemoteError,  ///< Another completion error that involves the peer.
  LocalError,
  FailedCall,
  Flush,
  // The NIC.
  LinkDown,
  LinkUp,
  AdapterFailure,
  AddressChange,
  QueueError,
  NoDevice,
  // The process.
  ProcessError,
  Crash,
  Killed,  ///< By SIGKILL, which launchers also send once a job has failed.
  Disagreement,
  ConnectFailed,  ///< Over TCP, like the next.
  PeerClosed,
  Watchdog,
  Warning,
  Hint,  ///< No failure in itself, but it tells the cause of one.
  FollowOn,
  Exception,
  // The launcher or the scheduler.
  Exit,  ///< With a status other than 0.
  NodeFailure,
  Signalled,  ///< Told to stop, by a user or because another process failed.
  TimeLimit,
  Preempted,
  Finished,
  Closed,  ///< A host destroyed its communicator in good order.
};

template <class... Kinds>
constexpr bool is_any(EventKind kind, Kinds... kinds) {
  return ((kind == kinds) || ...);
}

constexpr bool is_verbs_error(EventKind kind) {
  using enum EventKind;
  return is_any(kind, Timeout, RemoteError, LocalError, FailedCall, Flush);
}

constexpr bool is_port_event(EventKind kind) {
  using enum EventKind;
  return is_any(kind, LinkDown, LinkUp, AdapterFailure, AddressChange);
}

/// A job does not usually survive these.
constexpr bool is_fatal(EventKind kind) {
  using enum EventKind;
  return is_verbs_error(kind) || is_any(kind, QueueError, ProcessError, Crash, Killed, Disagreement, Watchdog);
}

struct Moment {
  std::optional<WallTime> at;
  std::uint32_t source = 0;  ///< An index into JobEvidence::sources.
  std::uint64_t line = 0;
};

enum class Order { Before, After, Unknown };

/// By the clock where both have one; else by their lines, if they are in one source.
Order order_of(const Moment& one, const Moment& other);
/// How long after `earlier` it is, where both have a time.
std::optional<Duration> time_between(const Moment& earlier, const Moment& later);
/// Whether two times that differ by this much may be one moment in two zones. A scheduler logs the site's time, and a
/// container often UTC.
bool differs_by_a_zone(Duration difference);

/// Any name may be unknown, and so empty.
struct JobEvent {
  EventKind kind = EventKind::Warning;
  Moment when;
  std::uint32_t source_line = 0;  ///< The line to cite, where lines were put in another order.
  std::string_view host, device;
  std::string_view peer, peer_device;  ///< An address where nothing gives the peer's name.
  std::string_view local_gid, remote_gid;
  std::optional<std::uint32_t> rank;
  std::string title;                              ///< "port error"
  CauseList causes;                               ///< Where the event itself tells them.
  FailureClass explains = FailureClass::NotRdma;  ///< The class of failure that those apply to; NotRdma for any.
  /// What the job did afterwards, as far as the same source shows: training steps, and new communicators.
  std::uint32_t steps_after = 0, communicators_after = 0;
  std::optional<Duration> worked_on;  ///< Until the last step that has a time. Negative if that came first.
  bool in_kernel_log = false;
  bool only_a_daemon = false;  ///< A NodeFailure that mpirun also reports when its daemon is killed.
  bool primary = false;        ///< Of the same kind as the first real error.
};

using JobEvents = std::vector<const JobEvent*>;

/// Of one or more. Where nothing orders two, the one that is listed first.
const JobEvent& first_of(const JobEvents& events);
NameSet hosts_of(const JobEvents& events);
NameSet peers_of(const JobEvents& events);
FailedPaths paths_of(const JobEvents& events);

template <class Test>
JobEvents select(JobEvents events, Test is_wanted) {
  std::erase_if(events, [&](const JobEvent* each) { return !is_wanted(*each); });
  return events;
}

template <class... Kinds>
JobEvents of_kind(const JobEvents& events, Kinds... kinds) {
  return select(events, [=](const JobEvent& each) { return is_any(each.kind, kinds...); });
}

enum class JobPhase { Unknown, StartUp, MidRun };
constexpr auto enum_names(JobPhase) { return names("unknown", "start_up", "mid_run"); }

struct JobEvidence {
  JobEvents events;                       ///< In the order of their sources and lines.
  std::vector<std::string_view> sources;  ///< Their files. A file whose parts were joined is several sources.
  NameSet hosts;                          ///< Those that were heard from.
  bool addresses_are_known = false;       ///< Of all of those, so that a peer without a name is another host.
  std::uint64_t nics_per_host = 0;        ///< 0 if unknown.
  Onset retry_time;                       ///< From a peer's last ACK to the timeout.
  Duration watchdog_wait = kLongestWatchdogWait;

  // Of the first real error.
  FailureClass failure = FailureClass::NotRdma;
  const JobEvent* first = nullptr;
  CauseList causes;  ///< What its codes alone point to.
  JobPhase phase = JobPhase::Unknown;

  Citation cite(const JobEvent& event) const {
    return {std::string(sources[event.when.source]), event.source_line != 0 ? event.source_line : event.when.line};
  }
};

}  // namespace rdmatop::diagnosis
