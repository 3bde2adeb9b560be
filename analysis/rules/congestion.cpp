#include <fmt/format.h>

#include "analysis/rules/excess.hpp"
#include "analysis/rules/rules.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

EventCount ecn_marks(const PortActivity& port) { return count_events(port, Side::Receiver, {Signal::EcnMarks}); }
EventCount cnps_sent(const PortActivity& port) { return count_events(port, Side::Receiver, {Signal::CnpsSent}); }
/// Slow restart makes CNPs of its own after a loss, which no switch asked for.
EventCount cnps_received(const PortActivity& port) {
  return count_events(port, Side::Sender, {Signal::CnpsReceived}, {Signal::SlowRestartCnps});
}

struct CongestionSign {
  Measure measure;
  double Thresholds::* min_ratio;
  Side side;
  std::string_view what, unit;
};

constexpr std::array kCongestionSigns{
    CongestionSign{ecn_marks, &Thresholds::ecn_ratio, Side::Receiver, "receives packets marked by a congested switch",
                   "ECN mark"},
    CongestionSign{cnps_received, &Thresholds::cnp_ratio, Side::Sender, "is told to slow down because of congestion",
                   "CNP"},
    CongestionSign{cnps_sent, &Thresholds::cnp_ratio, Side::Receiver,
                   "tells its senders to slow down because of congestion", "CNP"},
};

std::string describe_pause(const PauseTrend& pause) {
  const std::string where = pause.priority ? fmt::format("on priority {}", *pause.priority) : "on every priority";
  const std::string share = format_percent(*pause.recent_share);
  if (pause.signal == Signal::RxPauseTime) {
    return fmt::format("is paused by the network {} of the time {}, and cannot send", share, where);
  }
  return fmt::format("pauses the network {} of the time {}: this host cannot keep up with what it receives", share,
                     where);
}

std::vector<std::string> pauses_between(const PortScope& at, double least, double below) {
  std::vector<std::string> lines;
  for (const PauseTrend& pause : at.activity.pauses) {
    const double share = pause.recent_share.value_or(0);
    if (share > 0 && share >= least && share < below) lines.push_back(describe_pause(pause));
  }
  return lines;
}

/// For each word sent. A tick's length is the vendor's choice, so waiting is set against the data and not against time.
std::optional<double> ticks_waited(const PortScope& at) {
  const Trend &wait = at.activity[Signal::TxWait], &sent = at.activity[Signal::TxBytes];
  const auto ticks = static_cast<double>(wait.recent.value_or(0));
  if (ticks == 0 || ticks < at.thresholds.congestion_events || !sent.recent) return std::nullopt;
  const double words =
      static_cast<double>(*sent.recent) / 4 * to_seconds(wait.recent_span) / to_seconds(sent.recent_span);
  return ticks < at.thresholds.wait_ratio * words ? std::nullopt : std::optional(ticks / std::max(words, 1.0));
}

bool pauses_network(const PortScope& at, double min_share) {
  return std::ranges::any_of(at.activity.pauses, [&](const PauseTrend& pause) {
    return pause.signal == Signal::TxPauseTime && pause.recent_share.value_or(0) > 0 &&
           *pause.recent_share >= min_share;
  });
}

enum class Slowdown { None, Possible, Likely };
constexpr double kHeavy = 5;  ///< Times the threshold.

double bits_per_second(const PortActivity& port, Side side) {
  const Trend& bytes = port[side == Side::Sender ? Signal::TxBytes : Signal::RxBytes];
  return bytes.recent ? 8 * static_cast<double>(*bytes.recent) / to_seconds(bytes.recent_span) : 0;
}

/// ECN and credits are how a fabric keeps a link full, so they are a fault only if throughput is lost. A job that
/// computes between its transfers is below the link's rate too, but has fewer marks, and the same rate on every rail.
Slowdown slowdown(const PortScope& at, Side side, double times_threshold) {
  const double rate = bits_per_second(at.activity, side);
  const auto capacity = static_cast<double>(at.port.capacity_bits_per_second().value_or(0));
  if (capacity > 0 && rate >= at.thresholds.slowed_share * capacity) return Slowdown::None;
  const bool behind = std::ranges::any_of(at.siblings(), [&](const PortRef& other) {
    return other.activity->port->rate_bits_per_second == at.port.rate_bits_per_second &&
           bits_per_second(*other.activity, side) > 2 * rate;
  });
  return behind || times_threshold >= kHeavy ? Slowdown::Likely : Slowdown::Possible;
}

struct Waiting {
  double ticks_a_word;
  Slowdown slowdown;
};

/// The 32-bit counter in sysfs soon fills. The 64-bit one is read with the cable, together with the words sent.
std::optional<Waiting> waiting_for_credit(const PortScope& at) {
  if (const auto ticks = ticks_waited(at))
    return Waiting{*ticks, slowdown(at, Side::Sender, *ticks / at.thresholds.wait_ratio)};
  if (!at.activity[Signal::TxWait].saturated || at.activity.cables.empty()) return std::nullopt;
  const CableActivity& cable = at.activity.cables.front();
  const auto ticks = static_cast<double>(cable.rise[CableCount::XmitWait].value_or(0));
  const auto words = static_cast<double>(cable.rise[CableCount::SentWords].value_or(0));
  if (words == 0 || ticks < at.thresholds.congestion_events || ticks < at.thresholds.wait_ratio * words)
    return std::nullopt;
  const auto capacity = static_cast<double>(at.port.capacity_bits_per_second().value_or(0));
  if (32 * words / to_seconds(cable.span) >= at.thresholds.slowed_share * capacity) return std::nullopt;
  return Waiting{ticks / words,
                 ticks / words >= kHeavy * at.thresholds.wait_ratio ? Slowdown::Likely : Slowdown::Possible};
}

/// The first symptom is the summary, and the others follow the counters as evidence.
Finding from_symptoms(const PortScope& at, Severity severity, const std::vector<std::string>& symptoms,
                      std::vector<std::string> counters, bool host_is_slow) {
  Finding finding{.severity = severity, .summary = at.name() + " " + symptoms.front(), .evidence = std::move(counters)};
  for (std::size_t i = 1; i < symptoms.size(); ++i) finding.evidence.push_back("it also " + symptoms[i]);
  finding.causes =
      host_is_slow ? causes_at(at, "slow_receiver") : causes_at(at, "fabric_congestion", {}, Confidence::Medium);
  return finding;
}

RuleResult congestion(const PortScope& at) {
  using enum Signal;
  const auto signals = {EcnMarks, CnpsSent, CnpsReceived, RxPauseTime, TxPauseTime, TxWait};
  const bool has_wide_wait = !at.activity.cables.empty() && at.activity.cables.front().rise[CableCount::XmitWait];
  if (auto why = lacking(at, signals, "ECN marks, pauses or waiting"); why && !has_wide_wait) return *why;
  const std::vector<std::string> pauses = pauses_between(at, at.thresholds.pause_share, at.thresholds.storm_share);
  std::vector<std::string> symptoms, comparison;
  Slowdown worst = pauses.empty() ? Slowdown::None : Slowdown::Likely;
  for (const CongestionSign& sign : kCongestionSigns) {
    const double min_ratio = at.thresholds.*sign.min_ratio;
    const auto found = excess(at, sign.measure, at.thresholds.congestion_events, min_ratio);
    if (!found) continue;
    worst = std::max(worst, slowdown(at, sign.side, found->ratio() / min_ratio));
    if (symptoms.empty()) comparison = found->comparison("its own switch port or peer");
    symptoms.push_back(
        fmt::format("{}: {}, {}", sign.what, count_of(found->events, sign.unit), found->frequency(sign.side)));
  }
  append(symptoms, pauses);
  if (const auto waiting = waiting_for_credit(at)) {
    worst = std::max(worst, waiting->slowdown);
    symptoms.push_back(fmt::format("waits for credit from the switch before it can send: {} ticks for each word",
                                   format_si(waiting->ticks_a_word)));
  }
  if (worst == Slowdown::None) return {};
  Finding finding = from_symptoms(at, worst == Slowdown::Likely ? Severity::Warning : Severity::Info, symptoms,
                                  at.changes(signals), pauses_network(at, at.thresholds.pause_share));
  if (has_wide_wait && at.activity[TxWait].saturated) {
    const CableActivity& cable = at.activity.cables.front();
    finding.evidence.push_back(fmt::format("the 64-bit port_xmit_wait +{} in {}",
                                           format_count(*cable.rise[CableCount::XmitWait]),
                                           format_duration(cable.span)));
  }
  if (at.activity[TxBytes].recent && at.activity[RxBytes].recent) {
    finding.evidence.push_back(fmt::format("it sends {} and receives {}",
                                           format_bit_rate(bits_per_second(at.activity, Side::Sender)),
                                           format_bit_rate(bits_per_second(at.activity, Side::Receiver))));
  }
  append(finding.evidence, at.changes({SlowRestartCnps}));
  append(finding.evidence, std::move(comparison));
  return finding;
}

RuleResult pfc_storm(const PortScope& at) {
  using enum Signal;
  if (at.port.link_layer != LinkLayer::Ethernet) return {};
  const auto signals = {RxPauseTime, TxPauseTime, PauseStorms};
  if (auto why = lacking(at, signals, "time paused")) return *why;
  std::vector<std::string> symptoms = pauses_between(at, at.thresholds.storm_share, 2);
  if (at.count(PauseStorms) > 0) {
    symptoms.emplace_back(
        "paused the network for so long that the NIC's pause watchdog fired: this host stopped receiving");
  }
  if (symptoms.empty()) return {};
  return from_symptoms(at, Severity::Critical, symptoms, at.changes(signals),
                       at.count(PauseStorms) > 0 || pauses_network(at, at.thresholds.storm_share));
}

}  // namespace

std::vector<Rule> congestion_rules() {
  return {{FindingId::Congestion, congestion, Ports::Active}, {FindingId::PfcStorm, pfc_storm, Ports::Active}};
}

}  // namespace rdmatop::analysis
