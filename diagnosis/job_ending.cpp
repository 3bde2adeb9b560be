#include "diagnosis/job_ending.hpp"

#include <algorithm>
#include <map>

namespace rdmatop::diagnosis {
namespace {

using enum EventKind;

/// No job computes for this long without its peers, and no buffer holds its output back for as long.
constexpr Duration kTimeThatShowsWork = 2min;
/// More steps than a process prints when it flushes its output on exit.
constexpr std::uint32_t kStepsBeyondABuffer = 4 * kStepsThatShowWork;

bool is_stop(EventKind kind) { return is_any(kind, Signalled, TimeLimit, Preempted); }
bool is_notice(EventKind kind) { return is_stop(kind) || is_any(kind, NodeFailure, Finished, Closed); }
bool shows_a_death(EventKind kind) { return is_any(kind, Crash, Killed, Watchdog, FollowOn, Exception, Exit); }

/// What the peers of a process print when it goes away, whatever the reason.
bool follows_any_exit(EventKind kind) {
  return is_any(kind, Timeout, Flush, Killed, PeerClosed, ConnectFailed, Warning, FollowOn, Exception, Exit);
}

/// Many events, to compare others with the earliest of them.
class Earliest {
 public:
  explicit Earliest(const JobEvents& events) {
    for (const JobEvent* each : events) {
      in_source_.try_emplace(each->when.source, each);
      if (each->when.at && (timed_ == nullptr || *each->when.at < *timed_->when.at)) timed_ = each;
    }
  }

  /// A difference of less than `margin` between two sources is no order.
  Order place(const JobEvent& event, Duration margin) const {
    if (const auto own = in_source_.find(event.when.source); own != in_source_.end()) {
      const Moment& first = own->second->when;
      const std::optional<Duration> later = time_between(first, event.when);
      // Output that was buffered stands later than its time.
      const Duration margin_of_clocks = event.kind == Timeout ? kClockSkew / 2 : 2 * kClockSkew;
      const bool printed_late = later && *later < -margin_of_clocks && !differs_by_a_zone(*later);
      // So does a launcher's notice, where its standard error was appended to the job's output.
      const bool noticed_late = later && *later > kClockSkew && !differs_by_a_zone(*later);
      return (event.when.line > first.line && !printed_late) || noticed_late ? Order::After : Order::Before;
    }
    const std::optional<Duration> later = timed_ != nullptr ? time_between(timed_->when, event.when) : std::nullopt;
    if (!later || differs_by_a_zone(*later) || std::chrono::abs(*later) < margin) return Order::Unknown;
    return *later > Duration() ? Order::After : Order::Before;
  }

 private:
  std::map<std::uint32_t, const JobEvent*> in_source_;
  const JobEvent* timed_ = nullptr;
};

class EndingSearch {
 public:
  explicit EndingSearch(const JobEvidence& evidence) : evidence_(evidence), ending_{.remaining = evidence.events} {}

  JobEnding find() && {
    set_aside_outlived();
    drop_killed_daemons();
    if (!has_finished()) {
      look_for_a_stop();
      if (ending_.notice == nullptr) look_for_an_orderly_close();
    }
    if (ending_.by == EndedBy::Unknown) {
      set_aside_unrelated_port_events();
      set_aside_teardown();
      ending_.by = kind_of_failure();
    }
    return std::move(ending_);
  }

 private:
  template <class Test>
  void set_aside(JobEvents& into, Test test) {
    std::erase_if(ending_.remaining, [&](const JobEvent* each) {
      if (is_notice(each->kind) || !test(*each)) return false;
      into.push_back(each);
      return true;
    });
  }

  template <class Test>
  bool has(Test test) const {
    return std::ranges::any_of(ending_.remaining, [&](const JobEvent* each) { return test(*each); });
  }

  JobEvents fatal_events() const {
    return select(ending_.remaining, [](const JobEvent& each) { return is_fatal(each.kind); });
  }

  void set_aside_outlived() {
    std::optional<WallTime> last_fatal;
    for (const JobEvent* each : fatal_events()) {
      // A job that hangs after an error may be killed hours later.
      if (!each->in_kernel_log && !is_any(each->kind, Killed, Crash, Flush))
        last_fatal = std::max(last_fatal, each->when.at);
    }
    const auto lead_of = [&](const JobEvent& each) { return time_between(each.when, {last_fatal}); };
    const auto is_old = [&](const JobEvent& each) {
      return lead_of(each) > kLongestWatchdogWait + evidence_.watchdog_wait;
    };
    // Hours between two errors of one host are no difference of zones.
    const NameSet failed_last =
        hosts_of(select(fatal_events(), [&](const JobEvent& each) { return lead_of(each) < 10min && lead_of(each); }));
    const bool is_one_zone = has([&](const JobEvent& each) {
      return is_verbs_error(each.kind) && is_old(each) && failed_last.contains(each.host);
    });
    std::erase_if(ending_.remaining,
                  [&](const JobEvent* each) { return is_one_zone && is_notice(each->kind) && is_old(*each); });
    // A kernel log goes back for months, and on after the job.
    set_aside(ending_.after_end, [&](const JobEvent& each) {
      return each.in_kernel_log && lead_of(each).value_or(0s) < -kTimeThatShowsWork;
    });
    const auto took_steps = [](const JobEvent& each) {
      return each.steps_after >= kStepsThatShowWork && each.worked_on.value_or(kClockSkew) >= kClockSkew;
    };
    const bool died = has([](const JobEvent& each) { return shows_a_death(each.kind); });
    const bool finishes = !of_kind(ending_.remaining, Finished, Closed).empty();
    const bool ends_later =
        has([&](const JobEvent& each) { return (is_notice(each.kind) || is_fatal(each.kind)) && !took_steps(each); });
    set_aside(ending_.outlived, [&](const JobEvent& each) {
      if (each.worked_on > kTimeThatShowsWork) return true;
      if (each.kind == Exit && each.communicators_after > 0) return true;
      const std::optional<Duration> lead = lead_of(each);
      if (is_old(each) && (each.in_kernel_log || is_one_zone || !differs_by_a_zone(*lead))) return true;
      if (!took_steps(each)) return false;
      if (is_port_event(each.kind)) return !lead || *lead > evidence_.retry_time.at_most + kTimeThatShowsWork;
      if (!is_fatal(each.kind) && each.kind != FollowOn) return true;
      // NCCL does not go on after these, so the steps may be from a buffer, or of a log that was joined to this.
      const bool went_on = each.communicators_after > 0 || finishes || lead > kLongestWatchdogWait ||
                           (ends_later && each.steps_after >= kStepsBeyondABuffer);
      if (is_verbs_error(each.kind) && !went_on) return false;
      return !died || each.steps_after >= kStepsBeyondABuffer || lead > kLongestWatchdogWait;
    });
  }

  /// Whether the job failed in spite of `finished`: scripts print "done" after a crash, and a test may precede a job.
  static bool refutes(const JobEvent& event, Order order, const JobEvent& finished, bool died) {
    if (is_stop(event.kind) || is_any(event.kind, NodeFailure, Exit)) {
      return order == Order::Before && event.steps_after < finished.steps_after + kStepsThatShowWork;
    }
    if (!is_fatal(event.kind)) return false;
    if (order == Order::Unknown) return died || !follows_any_exit(event.kind);
    const bool same_source = event.when.source == finished.when.source;
    if (order == Order::Before) {
      return died && !(same_source && event.steps_after >= finished.steps_after + kStepsThatShowWork);
    }
    return event.kind == FailedCall ||
           (same_source && (finished.steps_after >= event.steps_after + kStepsThatShowWork ||
                            finished.communicators_after > event.communicators_after));
  }

  /// Whatever stops a job, or kills its processes for their memory, kills mpirun's daemons too.
  void drop_killed_daemons() {
    const JobEvents causes = of_kind(ending_.remaining, Signalled, TimeLimit, Preempted, Killed, Crash);
    if (causes.empty()) return;
    const Earliest cause(causes);
    std::erase_if(ending_.remaining,
                  [&](const JobEvent* each) { return each->only_a_daemon && cause.place(*each, 2s) != Order::Before; });
    has_node_failure_ = !of_kind(ending_.remaining, NodeFailure).empty();
  }

  bool has_finished() {
    const JobEvents notices = of_kind(ending_.remaining, Finished);
    if (notices.empty()) return false;
    // Ranks finish one after another, but work between two notices means that the first was of an earlier part.
    const JobEvent& last = *notices.back();
    const JobEvents at_end = select(notices, [&](const JobEvent& each) {
      return each.when.source != last.when.source || each.steps_after < last.steps_after + kStepsThatShowWork;
    });
    const Earliest finish(at_end);
    const bool died =
        has([&](const JobEvent& each) { return shows_a_death(each.kind) && finish.place(each, {}) != Order::After; });
    if (has([&](const JobEvent& each) { return refutes(each, finish.place(each, {}), last, died); })) return false;
    // No shutdown takes a link down.
    const auto comes_after = [&](EventKind kind) {
      return has([&](const JobEvent& each) { return each.kind == kind && finish.place(each, {}) == Order::After; });
    };
    if (comes_after(LinkDown) && comes_after(Timeout) && comes_after(Exit)) return false;
    end_without_fault(EndedBy::Finished, *at_end.front(), finish);
    return true;
  }

  /// Most hosts destroyed their communicators, and nothing had failed.
  void look_for_an_orderly_close() {
    const JobEvents closed = select(of_kind(ending_.remaining, Closed), [](const JobEvent& each) {
      return each.communicators_after == 0 && each.steps_after < kStepsThatShowWork;
    });
    if (closed.empty() || std::max<std::size_t>(hosts_of(closed).size(), 1) * 2 <= evidence_.hosts.size()) return;
    const Earliest finish(closed);
    const bool failed = has([&](const JobEvent& each) {
      if (is_any(each.kind, Timeout, Flush, RemoteError)) return finish.place(each, {}) != Order::After;
      return is_fatal(each.kind) || is_any(each.kind, Exit, Exception, NodeFailure);
    });
    if (!failed) end_without_fault(EndedBy::Finished, *closed.front(), finish);
  }

  void look_for_a_stop() {
    const JobEvents stops = select(ending_.remaining, [](const JobEvent& each) {
      return is_stop(each.kind) && !(each.kind == Signalled && each.steps_after >= kStepsBeyondABuffer);
    });
    if (stops.empty()) return;
    const JobEvent& reason = **std::ranges::max_element(stops, {}, &JobEvent::kind);
    const Earliest stop(stops);
    // Launchers signal the other processes as soon as one fails. A scheduler's reason has nothing to do with that.
    const bool has_reason = reason.kind != Signalled;
    const auto came_first = [&](const JobEvent& each) {
      const Order order = stop.place(each, has_reason ? 2s : kClockSkew);
      return order == Order::Before || (order == Order::Unknown && !(has_reason && follows_any_exit(each.kind)));
    };
    const bool failed = has([&](const JobEvent& each) {
      return each.kind == NodeFailure || ((is_fatal(each.kind) || each.kind == Exit) && came_first(each));
    });
    if (!failed) {
      const auto by = reason.kind == TimeLimit   ? EndedBy::TimeLimit
                      : reason.kind == Preempted ? EndedBy::Preempted
                                                 : EndedBy::Cancelled;
      return end_without_fault(by, reason, stop);
    }
    ending_.notice = &reason;
    // A timeout with a time is kept: its peer may have been lost before the stop.
    set_aside(ending_.after_end, [&](const JobEvent& each) {
      return follows_any_exit(each.kind) && !(each.kind == Timeout && each.when.at) && !came_first(each) &&
             !has_node_failure_;
    });
  }

  void end_without_fault(EndedBy by, const JobEvent& notice, const Earliest& end) {
    ending_.by = by;
    ending_.notice = &notice;
    set_aside(ending_.outlived, [&](const JobEvent& each) { return end.place(each, {}) == Order::Before; });
    set_aside(ending_.after_end, [](const JobEvent&) { return true; });
  }

  /// A job outlives a link that it does not use, or that returns before its retries run out.
  void set_aside_unrelated_port_events() {
    JobEvents errors = fatal_events();
    if (errors.empty()) errors = of_kind(ending_.remaining, ConnectFailed, PeerClosed, FollowOn);
    std::map<std::pair<std::string_view, std::string_view>, const JobEvent*> last_up;
    for (const JobEvent* each : of_kind(ending_.remaining, LinkUp)) last_up[{each->host, each->device}] = each;
    if (errors.empty()) {
      // A log with the job's start is whole, so it would have had the errors.
      set_aside(ending_.outlived, [&](const JobEvent& each) {
        const auto up = last_up.find({each.host, each.device});
        return (evidence_.addresses_are_known || each.in_kernel_log) && is_any(each.kind, LinkDown, LinkUp) &&
               up != last_up.end() && order_of(each.when, up->second->when) == Order::Before;
      });
      return;
    }
    const JobEvent& first = first_of(errors);
    const Duration wait = is_verbs_error(first.kind) ? evidence_.retry_time.at_most : evidence_.watchdog_wait;
    const auto came_back_in_time = [&](const JobEvent& down) {
      const auto up = last_up.find({down.host, down.device});
      if (down.kind != LinkDown || up == last_up.end() || order_of(down.when, up->second->when) != Order::Before) {
        return false;
      }
      // Had it been down for longer than the retries last, there would be a timeout.
      return !is_verbs_error(first.kind) || time_between(up->second->when, first.when) > wait + kClockSkew;
    };
    set_aside(ending_.outlived, [&](const JobEvent& each) {
      if (!is_port_event(each.kind)) return false;
      return time_between(each.when, first.when) > wait + kTimeThatShowsWork || came_back_in_time(each);
    });
    const NameSet still_suspect = hosts_of(of_kind(ending_.remaining, LinkDown));
    set_aside(ending_.outlived,
              [&](const JobEvent& each) { return each.kind == LinkUp && !still_suspect.contains(each.host); });
    set_aside(ending_.after_end, [&](const JobEvent& each) {
      // A driver finds that its firmware has stopped only at a later poll, or when a command times out.
      const bool is_found_late = each.in_kernel_log && each.kind == AdapterFailure;
      return is_port_event(each.kind) &&
             time_between(first.when, each.when) > 2 * kClockSkew + (is_found_late ? 1min : 0min);
    });
  }

  /// Once a process has failed, its launcher kills those that still wait.
  void set_aside_teardown() {
    const Earliest exit(of_kind(ending_.remaining, Exit, Watchdog));
    const NameSet exited = hosts_of(of_kind(ending_.remaining, Exit));
    set_aside(ending_.after_end, [&](const JobEvent& each) {
      // torchrun reports the exit of a process, and then its signal.
      return each.kind == Killed && only_name(exited) != each.host && exit.place(each, {}) == Order::After;
    });
  }

  EndedBy kind_of_failure() const {
    if (has_node_failure_) return EndedBy::NodeFailure;
    const JobEvents fatal = fatal_events();
    if (!fatal.empty()) {
      const bool has_verbs_error = has([](const JobEvent& each) { return is_verbs_error(each.kind); });
      return !has_verbs_error && first_of(fatal).kind == Watchdog ? EndedBy::Hang : EndedBy::Error;
    }
    const bool failed = !of_kind(ending_.remaining, ConnectFailed, PeerClosed, FollowOn, Exit).empty();
    return failed ? EndedBy::Error : EndedBy::Unknown;
  }

  const JobEvidence& evidence_;
  JobEnding ending_;
  bool has_node_failure_ = !of_kind(evidence_.events, NodeFailure).empty();
};

}  // namespace

JobEnding find_ending(const JobEvidence& evidence) { return EndingSearch(evidence).find(); }

}  // namespace rdmatop::diagnosis
