#include "diagnosis/host_observations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/gaps.hpp"
#include "catalog/signals.hpp"
#include "catalog/symptoms.hpp"
#include "catalog/traced_verbs.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/fault_period.hpp"

namespace rdmatop::diagnosis {
namespace {

using Weight = HostObservation::Weight;

std::string_view cause_of_rise(Signal signal) {
  switch (signal) {
    case Signal::LinkDowns: return "link_fault";
    case Signal::PauseStorms: return "slow_receiver";
    case Signal::QpCreateErrors: return "qp_limit";
    default: return {};
  }
}

/// These stay raised after their event is over, so only their beginning gives its time.
bool outlasts_its_event(FindingId id) {
  return id == FindingId::LinkFlap || id == FindingId::FirmwareFault || id == FindingId::CableError ||
         id == FindingId::PcieErrors;
}

/// Hosts that carry their traffic have these too.
bool only_supports_a_suspect(FindingId id) {
  return id == FindingId::LinkErrors || id == FindingId::CableError || id == FindingId::PcieErrors ||
         id == FindingId::PfcStorm || id == FindingId::MtuMismatch;
}

/// Consecutive samples in which something was wrong.
struct FaultySpan {
  std::optional<WallTime> fine_at;  ///< The sample before, if there is one.
  WallTime first, last;
};

template <class IsFaulty>
std::vector<FaultySpan> faulty_spans(const std::vector<WallTime>& samples, IsFaulty is_faulty) {
  std::vector<FaultySpan> spans;
  std::optional<WallTime> before;
  for (const WallTime time : samples) {
    if (is_faulty(time)) {
      if (spans.empty() || spans.back().last != before) spans.push_back({before, time, time});
      spans.back().last = time;
    }
    before = time;
  }
  return spans;
}

class HostObserver {
 public:
  HostObserver(const HostHistory& history, const Suspect* suspect, const JobFailure& job)
      : history_(history), suspect_(suspect), job_(job), samples_(history.samples.begin(), history.samples.end()) {}

  std::vector<HostObservation> run() && {
    observe_exporter();
    for (const auto& [name, device] : history_.devices) {
      for (const auto& [number, port] : device.ports) {
        for (const auto& [signal, totals] : port.totals) observe_counter(name, signal, totals);
        observe_port_state(name, port.active);
      }
      observe_refusals(name, device.failures);
      for (const auto& [finding, raised] : device.findings) {
        if (finding.first != FindingId::VerbFailed) observe_finding(name, finding.first, finding.second, raised);
      }
      if (is_creation(job_.failure)) observe_qps(name, device);
    }
    // A link also goes down when its NIC fails, its interface is set down, and so on: the other cause says more.
    const auto rank = [](const HostObservation& each) {
      const bool downs_link = each.cause == "adapter_failure" || each.cause == "interface_down";
      return std::tuple(each.weight, !each.is_the_failure, !downs_link);
    };
    std::ranges::stable_sort(seen_, {}, rank);
    return std::move(seen_);
  }

 private:
  bool is_named(const std::string& device) const {
    return suspect_ != nullptr && !device.empty() && suspect_->device == device;
  }

  /// Only a cause on its own host counts: a host that times out on a dead peer has findings too.
  bool can_explain(const std::string& device, std::string_view cause) const {
    if (cause.empty() || (job_.failure == FailureClass::NotRdma && !job_.hang)) return false;
    if (suspect_ != nullptr && !suspect_->device.empty() && !device.empty() && !is_named(device)) return false;
    const FaultSite site = cause_named(cause).site;
    return (site == FaultSite::Host || site == FaultSite::Job) && info_of(job_.failure).causes.has(cause);
  }

  void add(const std::string& device, const std::string& text, std::string_view cause, Weight weight) {
    if (weight == Weight::None || !can_explain(device, cause)) {
      seen_.push_back({device, host_and_device(device, text)});
    } else {
      seen_.push_back({device, host_and_device(device, text), weight, cause});
    }
  }

  std::string when(const TimeWindow& between, EventTiming timing) const {
    if (timing == EventTiming::During) return "";
    const std::string_view remark = !job_.failed_at                 ? "but the logs give no time (use --at)"
                                    : timing == EventTiming::Before ? "too early to be the cause"
                                    : timing == EventTiming::After  ? "too late to be the cause"
                                                                    : "which does not say whether it came in time";
    return fmt::format(" between {} and {}, {}", format_clock(between.from), format_clock(between.to), remark);
  }

  /// A job can first use a path long after it broke, so a fault that began earlier counts if it was still there.
  /// A hang begins at once.
  EventTiming timing_of_lasting(const FaultySpan& span, Duration interval) const {
    const EventTiming began = timing_of({span.fine_at.value_or(span.first), span.first}, interval, job_);
    if (job_.hang) return began;
    const auto period = fault_period(job_);
    const bool lasted = period ? span.first <= period->to + kClockDifference && span.last >= period->from
                               : span.last == samples_.back();
    return lasted ? EventTiming::During : began;
  }

  void observe_exporter() {
    const WallTime last = samples_.back();
    const auto first_failed = history_.failed_scrapes.upper_bound(last);
    if (std::distance(first_failed, history_.failed_scrapes.end()) < 2) return;
    std::size_t others = 0;
    std::size_t answered = 0;
    const auto in_job = [&](const auto& other) {
      return job_.job_hosts.contains(other.first) || job_.ends.contains(other.first);
    };
    const bool job_is_scraped = std::ranges::any_of(history_.others_answered, in_job);
    for (const auto& other : history_.others_answered) {
      if (job_is_scraped && !in_job(other)) continue;
      ++others;
      answered += other.second ? 1 : 0;
    }
    const TimeWindow between{last, *first_failed};
    const EventTiming timing = timing_of(between, analysis::usual_interval(samples_), job_);
    HostObservation seen{.text = "its exporter stopped answering"};
    seen.text += timing == EventTiming::During ? " after " + format_clock(last) : when(between, timing);
    if (others == 0) {
      seen.text += ", and there is no other host's to compare with";
    } else if (answered * 2 <= others) {
      seen.text += fmt::format(", as did those of {} of {}: suspect Prometheus or the management network",
                               format_count(others - answered), count_of(others, "other host"));
    } else if (is_loss_of_path(job_.failure) &&
               (job_.failure != FailureClass::NotRdma || job_.hang || suspect_ != nullptr)) {
      seen.weight = timing == EventTiming::During ? Weight::Cause : Weight::Doubt;
      seen.cause = "peer_down";
    }
    seen_.push_back(std::move(seen));
  }

  /// A rise across a gap is real, though its time is less certain. A fall is a reset, and no event.
  void observe_counter(const std::string& device, Signal signal, const Readings& totals) {
    struct Rise {
      std::uint64_t count = 0;
      TimeWindow between;
    };
    const std::string_view cause = cause_of_rise(signal);
    const Duration interval = analysis::usual_interval(times_of(totals));
    std::map<EventTiming, Rise> rises;
    std::optional<std::uint64_t> fell_from;
    const Readings::value_type* before = nullptr;
    for (const auto& now : totals) {
      if (before != nullptr && now.second < before->second) {
        if (!fell_from && !cause.empty()) {
          add(device, fmt::format("{} was reset after {}", name_of(signal), format_clock(before->first)), cause,
              Weight::Doubt);
        }
        fell_from = before->second;
      } else if (before != nullptr && now.second > before->second && now.second != fell_from) {
        const TimeWindow between{before->first, now.first};
        Rise& rise = rises[cause.empty() ? EventTiming::During : timing_of(between, interval, job_)];
        rise = {rise.count + now.second - before->second,
                {rise.count == 0 ? between.from : rise.between.from, now.first}};
      }
      before = &now;
    }
    for (const auto& [timing, rise] : rises) {
      add(device, fmt::format("{} rose by {}{}", name_of(signal), format_count(rise.count), when(rise.between, timing)),
          cause, timing == EventTiming::During ? Weight::Cause : Weight::Doubt);
    }
  }

  void observe_port_state(const std::string& device, const Readings& active) {
    const std::vector<WallTime> times = times_of(active);
    std::set<EventTiming> told;
    for (const FaultySpan& span : faulty_spans(times, [&](WallTime time) { return active.at(time) == 0; })) {
      // Many hosts have a port without a cable.
      if (!span.fine_at && !is_named(device)) continue;
      const EventTiming timing = timing_of_lasting(span, analysis::usual_interval(times));
      if (!told.insert(timing).second) continue;
      add(device,
          span.fine_at
              ? "had a port go down" + when({*span.fine_at, span.first}, timing)
              : fmt::format("had a port down from {} to {}", format_clock(span.first), format_clock(span.last)),
          "link_fault", timing == EventTiming::During && (span.fine_at || !job_.hang) ? Weight::Cause : Weight::Doubt);
    }
  }

  /// For a finding that the first sample already had. A job that ran with it did not need that NIC, but a limit or a
  /// setting does stop a job that is starting.
  bool standing_finding_counts(const std::string& device, FindingId id) const {
    if (job_.hang) return false;
    if (is_named(device) || job_.failure == FailureClass::NoRdmaDevice) return true;
    return job_.failure == FailureClass::QpModifyFailed ? id == FindingId::GidUnusable : !is_loss_of_path(job_.failure);
  }

  void observe_finding(const std::string& device, FindingId id, std::string_view cause,
                       const std::set<WallTime>& raised) {
    const std::vector<const Cause*> possible = info_of(id).causes.all();
    const bool is_guess = cause.empty() && possible.size() > 1;
    if (cause.empty()) {
      const std::vector<const Cause*> expected = suspect_ != nullptr ? suspect_->causes : possible;
      const auto shared = std::ranges::find_first_of(expected, possible);
      cause = (shared != expected.end() ? *shared : possible.front())->id;
    }
    // A read that hangs says that the NIC was not seen, and not that it failed. A poor signal still carries traffic.
    if (id == FindingId::LimitedVisibility || id == FindingId::HighBer) cause = {};
    const Duration interval = analysis::usual_interval(samples_);
    Weight best = Weight::None;
    std::string time;
    for (const FaultySpan& span : faulty_spans(samples_, [&](WallTime at) { return raised.contains(at); })) {
      const TimeWindow began{span.fine_at.value_or(span.first), span.first};
      // A limit is no longer reached once the job has exited, so without a time any sample counts.
      const EventTiming timing = !job_.failed_at && is_creation(job_.failure) ? EventTiming::During
                                 : outlasts_its_event(id)                     ? timing_of(began, interval, job_)
                                                                              : timing_of_lasting(span, interval);
      const bool counts = span.fine_at || (standing_finding_counts(device, id) && !outlasts_its_event(id));
      const bool confirms = timing == EventTiming::During && (suspect_ != nullptr || !only_supports_a_suspect(id));
      const Weight weight = counts && confirms           ? Weight::Cause
                            : counts || is_named(device) ? Weight::Doubt
                                                         : Weight::None;
      if (weight > best) continue;
      best = weight;
      time = weight == Weight::Cause || !can_explain(device, cause) ? ""
             : span.fine_at                                         ? when(began, timing)
                                                                    : " already at " + format_clock(span.first);
    }
    add(device, fmt::format("had the finding {}{}", name_of(id), time), cause, best);
    seen_.back().cause_is_a_guess = is_guess;
  }

  /// The very call that the job reports: the same kind of verb, with the same errno, at that time.
  void observe_refusals(const std::string& device, const std::vector<TracedFailure>& failures) {
    std::set<std::pair<std::string, Weight>> told;
    for (const auto& [between, failure, process] : failures) {
      const bool same_errno = !job_.errno_value || failure.errno_value == 0 || failure.errno_value == job_.errno_value;
      if (class_of_verb(failure.verb) != job_.failure || !same_errno || failure.recovered) continue;
      const EventTiming timing =
          job_.failed_at ? timing_of(between, analysis::usual_interval(samples_), job_) : EventTiming::During;
      const Cause* cause = proven_cause(failure);
      // A peer that cannot be reached is no fault of the host that tried.
      const bool is_local = cause != nullptr && (cause->site == FaultSite::Host || cause->site == FaultSite::Job);
      const Weight weight = !is_local ? Weight::None : timing == EventTiming::During ? Weight::Cause : Weight::Doubt;
      if (!told.emplace(failure.cause, weight).second) continue;
      const std::string proof = failure.proof.empty() && cause != nullptr ? std::string(cause->title) : failure.proof;
      const std::string text =
          fmt::format("refused {}{}{}{}{}", failure.verb, process.empty() ? "" : " to " + process,
                      failure.errno_value == 0 ? "" : " with " + errno_name(failure.errno_value),
                      timing == EventTiming::During ? " at " + format_clock(between.to) : when(between, timing),
                      proof.empty() ? "" : ": " + proof);
      seen_.push_back(
          {device, printable(host_and_device(device, text)), weight, is_local ? cause->id : "", false, true});
    }
  }

  void observe_qps(const std::string& name, const DeviceHistory& device) {
    if (device.qps.empty()) return;
    const Duration interval = analysis::usual_interval(times_of(device.qps));
    std::uint64_t most = 0;
    std::uint64_t most_in_time = 0;
    const auto count = [&](std::uint64_t qps, const TimeWindow& between) {
      most = std::max(most, qps);
      if (!job_.failed_at || timing_of(between, interval, job_) == EventTiming::During)
        most_in_time = std::max(most_in_time, qps);
    };
    for (const auto& [time, qps] : device.qps) count(qps, {time, time});
    // A peak that stays may be that of an earlier job. One that rose was reached between those two samples.
    const Readings::value_type* before = nullptr;
    for (const auto& peak : device.recent_peak_qps) {
      if (before != nullptr && peak.second > before->second) count(peak.second, {before->first, peak.first});
      before = &peak;
    }
    const std::uint64_t limit = device.qp_limit.value_or(0);
    const auto is_near = [&](std::uint64_t qps) {
      return limit != 0 && static_cast<double>(qps) >= static_cast<double>(limit) * job_.thresholds.ceiling_warning;
    };
    const Weight weight = is_near(most_in_time) ? Weight::Cause : is_near(most) ? Weight::Doubt : Weight::None;
    add(name,
        fmt::format("held up to {}{}{}", count_of(weight == Weight::Cause ? most_in_time : most, "QP"),
                    limit == 0 ? "" : " of " + format_count(limit),
                    weight == Weight::Doubt ? ", but not at the time of the failure" : ""),
        "qp_limit", weight);
  }

  const HostHistory& history_;
  const Suspect* suspect_;
  const JobFailure& job_;
  std::vector<WallTime> samples_;
  std::vector<HostObservation> seen_;
};

}  // namespace

bool is_loss_of_path(FailureClass failure) {
  return failure != FailureClass::NoRdmaDevice && info_of(failure).causes.has("link_fault");
}

std::vector<HostObservation> observe_host(const HostHistory& history, const Suspect* suspect, const JobFailure& job) {
  return HostObserver(history, suspect, job).run();
}

std::vector<WallTime> times_of(const Readings& readings) {
  std::vector<WallTime> times;
  times.reserve(readings.size());
  for (const auto& [time, value] : readings) times.push_back(time);
  return times;
}

}  // namespace rdmatop::diagnosis
