#include <fmt/core.h>

#include "analysis/rules/excess.hpp"
#include "analysis/rules/rules.hpp"
#include "analysis/signals.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// A QP that dies has timed out on each of its 7 retries, and on mlx5 about 8 times early.
constexpr std::uint64_t kTimeoutsOfOneFailure = 16;
/// Loss ends in a timeout when it takes the last packet in flight, and an RNR NAK spoils the packets behind it. Up to
/// this many such echoes for each event are put down to the event.
constexpr std::uint64_t kFollowOnPerEvent = 4;
/// This many times software_timeout_ratio is more than even a starved host's timer makes by itself.
constexpr double kBeyondTimerNoise = 20;
/// Over less time than this, the timer's noise can pass for a fault by chance.
constexpr Duration kMinSendingTime = 2s;
constexpr Duration kMinSilence = 900ms;

std::uint64_t recent(const PortActivity& port, Signal signal) { return port[signal].recent.value_or(0); }

EventCount naks_received(const PortActivity& port) {
  return count_events(port, Side::Sender, {Signal::SequenceNaks, Signal::ImpliedNaks});
}

EventCount gaps_seen(const PortActivity& port) {
  EventCount gaps = count_events(port, Side::Receiver, {Signal::OutOfSequence}, {Signal::NoReceiveBuffer});
  if (gaps.events < kFollowOnPerEvent * recent(port, Signal::NoReceiveBuffer)) gaps.events = 0;
  return gaps;
}

/// For drivers that count no NAKs.
EventCount packets_resent(const PortActivity& port) {
  if (port[Signal::SequenceNaks].total || retransmits_are_exclusive(port)) return {};
  return count_events(port, Side::Sender, {Signal::Retransmits});
}

/// Drops are counted for the whole port, so those of a nearly idle one are other protocols' business.
EventCount drops(const PortActivity& port, Side side, Signal signal) {
  constexpr double kFewestPackets = 1000;
  const EventCount dropped = count_events(port, side, {signal});
  return dropped.packets >= kFewestPackets ? dropped : EventCount{};
}
EventCount drops_on_arrival(const PortActivity& port) { return drops(port, Side::Receiver, Signal::RxDiscards); }
EventCount drops_on_leaving(const PortActivity& port) { return drops(port, Side::Sender, Signal::TxDiscards); }

/// Without a counter of their own, timeouts are the retries that no NAK asked for.
EventCount timeouts(const PortActivity& port) {
  if (retransmits_are_exclusive(port))
    return count_events(port, Side::Sender, {Signal::AckTimeouts, Signal::Retransmits});
  if (port[Signal::AckTimeouts].total || !port[Signal::SequenceNaks].total) {
    return count_events(port, Side::Sender, {Signal::AckTimeouts});
  }
  return count_events(port, Side::Sender, {Signal::Retransmits}, {Signal::SequenceNaks});
}

EventCount duplicates_seen(const PortActivity& port) {
  // Going back after a gap sends a window of packets twice.
  if (recent(port, Signal::OutOfSequence) + recent(port, Signal::NoReceiveBuffer) > 0) return {};
  return count_events(port, Side::Receiver, {Signal::Duplicates});
}

EventCount rnr_received(const PortActivity& port) { return count_events(port, Side::Sender, {Signal::RnrNaks}); }
EventCount rnr_sent(const PortActivity& port) { return count_events(port, Side::Receiver, {Signal::NoReceiveBuffer}); }

struct LossSign {
  Measure measure;
  double Thresholds::* least_ratio;
  Side side;
  bool may_be_reordering;
  std::string_view what, unit;
};

constexpr std::array kLossSigns{
    LossSign{naks_received, &Thresholds::loss_ratio, Side::Sender, true,
             "sends packets that are lost or reordered on their way to a peer", "sequence NAK"},
    LossSign{gaps_seen, &Thresholds::loss_ratio, Side::Receiver, true,
             "receives packets with gaps, lost or reordered on their way here", "gap"},
    LossSign{packets_resent, &Thresholds::resend_ratio, Side::Sender, true,
             "has to send packets again, lost or late on their way to a peer", "retransmission"},
    LossSign{drops_on_arrival, &Thresholds::loss_ratio, Side::Receiver, false, "drops packets that it receives",
             "drop"},
    LossSign{drops_on_leaving, &Thresholds::loss_ratio, Side::Sender, false, "drops packets that it should send",
             "drop"},
};

std::string reordering_note(const Device& device) {
  const AdaptiveRouting state = device.routing ? device.routing->adaptive_routing : AdaptiveRouting::Unknown;
  if (state == AdaptiveRouting::On) {
    return "adaptive routing is on, so reordering is possible; only the switches' drop counters can rule out loss";
  }
  if (state == AdaptiveRouting::Off) return "adaptive routing is not forced on, so loss is likelier than reordering";
  return "one port's counters cannot tell loss from reordering; the switches' drop counters can";
}

std::string probe_the_peer(const PortScope& at) {
  return at.rdmatop("probe") + " --peer PEER  # with 'rdmatop probe listen' running there";
}

constexpr std::string_view kAskThePeer = "ssh PEER rdmatop doctor  # the other end of the connection";

/// A link that dropped explains the loss and the timeouts around it.
bool link_dropped(const PortScope& at) { return at.activity.link.downs + at.activity.link.ups > 0; }

/// Soft-RoCE's timer is not put back by progress, so it fires whenever it happens to find a packet in flight.
bool is_timer_noise(const PortScope& at, const EventCount& found) {
  const double sending = to_seconds(std::max(at.activity[Signal::TxPackets].moving_span, kMinSendingTime));
  if (found.ratio() >= kBeyondTimerNoise * at.thresholds.software_timeout_ratio) return false;
  return found.ratio() < at.thresholds.software_timeout_ratio ||
         static_cast<double>(found.events) < at.thresholds.software_timeout_rate * sending;
}

/// Still sending, and nothing has come in for the whole window, or for a second or more of it.
bool receives_nothing(const PortActivity& port) {
  const Trend &sent = port[Signal::TxPackets], &received = port[Signal::RxPackets];
  if (sent.recent.value_or(0) == 0) return false;
  return received.recent == 0U ||
         (received.per_second == 0 && sent.per_second > 0 && sent.moving_span - received.moving_span >= kMinSilence);
}

RuleResult duplicates_at_receiver(const PortScope& at) {
  if (at.driver().software) return {};
  const auto found = excess(at, duplicates_seen, at.thresholds.loss_events, at.thresholds.resend_ratio);
  if (!found) return {};
  return Finding{
      .severity = Severity::Warning,
      .summary = fmt::format("{} receives requests twice, so its acknowledgements reach the sender late or "
                             "never: {}, {}",
                             at.name(), count_of(found->events, "duplicate"), found->frequency(Side::Receiver)),
      .evidence = at.changes({Signal::Duplicates}),
      .next = {std::string(kAskThePeer), probe_the_peer(at)}};
}

}  // namespace

RuleResult packet_loss(const PortScope& at) {
  using enum Signal;
  const auto signals = {SequenceNaks, ImpliedNaks, OutOfSequence, Retransmits, RxDiscards, TxDiscards};
  if (auto why = lacking(at, signals, "sequence errors")) return *why;
  if (link_dropped(at)) return {};
  Finding finding{.severity = Severity::Warning};
  std::vector<std::string> notes;
  for (const LossSign& sign : kLossSigns) {
    const auto found = excess(at, sign.measure, at.thresholds.loss_events, at.thresholds.*sign.least_ratio);
    if (!found) continue;
    if (found->ratio() >= at.thresholds.loss_critical_ratio) finding.severity = Severity::Critical;
    const std::string text =
        fmt::format("{}: {}, {}", sign.what, count_of(found->events, sign.unit), found->frequency(sign.side));
    if (!finding.summary.empty()) {
      notes.push_back("it also " + text);
      continue;
    }
    finding.summary = fmt::format("{} {}", at.name(), text);
    notes = found->comparison();
    if (sign.may_be_reordering) notes.push_back(reordering_note(at.device));
  }
  if (finding.summary.empty()) return {};
  finding.evidence = at.changes(signals);
  append(finding.evidence, at.changes({AckTimeouts}));
  append(finding.evidence, std::move(notes));
  finding.next = {std::string(kAskThePeer), probe_the_peer(at)};
  if (at.driver().connectx && !at.device.routing) {
    finding.next.push_back(at.rdmatop("ar show") + "  # adaptive routing reorders packets");
  }
  return finding;
}

RuleResult ack_timeout(const PortScope& at) {
  using enum Signal;
  const bool derivable = at.activity[SequenceNaks].total.has_value();
  if (auto why = lacking(at, {AckTimeouts, derivable ? Retransmits : AckTimeouts}, "timeouts")) return *why;
  if (link_dropped(at)) return {};
  // The traffic from before a black hole does not excuse it.
  const bool silent = receives_nothing(at.activity);
  const bool fell_silent = silent && at.count(RxPackets) > 0;
  // On mlx5 each real timeout stalls a QP for seconds, which no traffic on other QPs makes up for.
  const bool adaptive = at.driver().adaptive_retransmission;
  const bool stalls = adaptive && static_cast<double>(at.count(AckTimeouts)) >= at.thresholds.stall_events;
  const auto found =
      excess(at, timeouts, at.thresholds.timeout_events, fell_silent || stalls ? 0 : at.thresholds.timeout_ratio);
  if (!found) return duplicates_at_receiver(at);
  // The adaptive timer fires early by design.
  if (adaptive && !silent && at.count(AckTimeouts) == 0 && found->events < kTimeoutsOfOneFailure) return {};
  if (at.driver().software && !silent && is_timer_noise(at, *found)) return {};

  std::uint64_t explained = kTimeoutsOfOneFailure * at.count(RetriesExceeded);
  if (excess(at, naks_received, at.thresholds.loss_events, at.thresholds.loss_ratio)) {
    explained += kFollowOnPerEvent * naks_received(at.activity).events;
  }
  if (excess(at, rnr_received, at.thresholds.rnr_events, at.thresholds.rnr_ratio)) explained += at.count(RnrNaks);
  if (found->events <= explained) return {};

  const std::string_view what = silent ? "sends and gets nothing back: the peer is gone or the path drops everything"
                                       : "waits in vain for acknowledgements of what it sends";
  Finding finding{.severity = silent ? Severity::Critical : Severity::Warning,
                  .summary = fmt::format("{} {}: {}, {}", at.name(), what, count_of(found->events, "timeout"),
                                         found->frequency(Side::Sender)),
                  .evidence = at.changes({AckTimeouts, Retransmits, SequenceNaks}),
                  .next = {std::string(kAskThePeer), probe_the_peer(at)}};
  append(finding.evidence, found->comparison());
  finding.evidence.emplace_back(
      silent ? "no packet is arriving; a smaller MTU on the path would also do this"
             : "duplicates at the peer would mean that acknowledgements are lost; none, that the data never arrives");
  return finding;
}

RuleResult retry_exceeded(const PortScope& at) {
  if (auto why = lacking(at, {Signal::RetriesExceeded}, "exhausted retries")) return *why;
  const std::uint64_t failures = at.count(Signal::RetriesExceeded);
  if (failures == 0) return {};
  // EFA counts that a peer did not answer, which does not say that a request failed.
  const bool fatal = at.driver().retries_exceeded_fails_qp;
  return Finding{
      .severity = fatal ? Severity::Critical : Severity::Warning,
      .summary = fatal ? fmt::format("{} gave up sending to a peer that answered no retry, {} (completion status 12)",
                                     at.name(), times(failures))
                       : fmt::format("{} found a peer unresponsive, {}", at.name(), times(failures)),
      .evidence = at.changes({Signal::RetriesExceeded, Signal::AckTimeouts, Signal::Retransmits, Signal::LinkDowns}),
      .next = {"rdmatop triage JOB_LOG  # names the peer", std::string(kAskThePeer)}};
}

RuleResult receiver_not_ready(const PortScope& at) {
  using enum Signal;
  if (auto why = lacking(at, {RnrNaks, NoReceiveBuffer, RnrRetriesExceeded}, "RNR NAKs")) return *why;
  const auto here = excess(at, rnr_sent, at.thresholds.rnr_events, at.thresholds.rnr_ratio);
  const auto there = excess(at, rnr_received, at.thresholds.rnr_events, at.thresholds.rnr_ratio);
  const std::uint64_t failures = at.count(RnrRetriesExceeded);
  if (!here && !there && failures == 0) return {};

  Finding finding{.severity = failures > 0 ? Severity::Critical : Severity::Warning,
                  .evidence = at.changes({RnrRetriesExceeded, RnrNaks, NoReceiveBuffer}),
                  .next = {"ssh PEER rdmatop doctor  # the stalled process is at the receiving end"}};
  if (failures > 0) {
    finding.summary = fmt::format("{} gave up sending to a peer that posted no receive, {} (completion status 13)",
                                  at.name(), times(failures));
  } else if (here) {
    finding.summary = fmt::format("{} receives messages for which a process here has posted no receive: {}, {}",
                                  at.name(), times(here->events), here->frequency(Side::Receiver));
    finding.next = {at.rdmatop("snapshot") + "  # lists the processes; see which is stalled or short of CPU"};
  } else {
    finding.summary = fmt::format("{} sends to a peer that has posted no receive: {}, {}", at.name(),
                                  count_of(there->events, "RNR NAK"), there->frequency(Side::Sender));
  }
  finding.evidence.emplace_back("the receiving application is behind; the network is not at fault");
  return finding;
}

}  // namespace rdmatop::analysis
