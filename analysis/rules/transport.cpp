#include <fmt/format.h>

#include "analysis/rules/excess.hpp"
#include "analysis/rules/rules.hpp"
#include "analysis/signals.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

// These five are our choices, from the Soft-RoCE lab and the drivers' sources. No real fabric has tested them.
/// A failed QP has timed out on its first try and each of its 7 retries; twice that allows for mlx5's early resends.
constexpr std::uint64_t kTimeoutsOfOneFailure = 16;
/// A lost last packet also causes a timeout, and an RNR NAK also causes gaps. Up to this many are put down to each.
constexpr std::uint64_t kFollowOnPerEvent = 4;
/// Soft-RoCE's timer does not reach this many times software_timeout_ratio by itself, even when short of CPU.
constexpr double kBeyondTimerNoise = 20;
/// In less time than this, Soft-RoCE's timer can look like a fault by chance.
constexpr Duration kMinSendingTime = 2s;
/// Just under one sample at the default interval.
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

/// Drops are counted for the whole port, TCP's and the VFs' included, and so are set against all of its packets. On a
/// port with almost no RDMA they are not ours.
EventCount drops(const PortActivity& port, Side side, Signal signal) {
  constexpr double kFewestPackets = 1000;
  EventCount dropped = count_events(port, side, {signal});
  if (dropped.packets < kFewestPackets) return {};
  const std::uint64_t on_wire = recent(port, side == Side::Sender ? Signal::WireTxPackets : Signal::WireRxPackets);
  dropped.packets = std::max(dropped.packets, static_cast<double>(on_wire));
  return dropped;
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
  double Thresholds::* min_ratio;
  Side side;
  bool may_be_reordering;
  std::string_view what, unit;
};

constexpr std::array kLossSigns{
    LossSign{naks_received, &Thresholds::loss_ratio, Side::Sender, true, "sends packets that are lost or reordered",
             "sequence NAK"},
    LossSign{gaps_seen, &Thresholds::loss_ratio, Side::Receiver, true,
             "receives packets with gaps, from loss or reordering", "gap"},
    LossSign{packets_resent, &Thresholds::resend_ratio, Side::Sender, true,
             "retransmits packets that were lost or late", "retransmission"},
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
  if (state == AdaptiveRouting::Off) return "adaptive routing is off, so loss is likelier than reordering";
  return "one port's counters cannot tell loss from reordering; the switches' drop counters can";
}

/// Work requests that failed, less the flushes that follow a failure and the failures that have their own counter.
std::uint64_t other_failures(const PortScope& at) {
  using enum Signal;
  if (!at.activity[Flushes].recent) return 0;
  const std::uint64_t known =
      at.count(Flushes) + at.count(RetriesExceeded) + at.count(RnrRetriesExceeded) + at.count(RemoteErrors);
  return at.count(CompletionErrors) - std::min(at.count(CompletionErrors), known);
}

/// A link that dropped explains the loss and the timeouts around it.
bool link_dropped(const PortScope& at) { return at.activity.link.downs + at.activity.link.ups > 0; }

/// Soft-RoCE's timer is not restarted by ACKs, so it fires whenever it finds a packet in flight.
bool is_timer_noise(const PortScope& at, const EventCount& found) {
  const double sending = to_seconds(std::max(at.activity[Signal::TxPackets].moving_span, kMinSendingTime));
  if (found.ratio() >= kBeyondTimerNoise * at.thresholds.software_timeout_ratio) return false;
  return found.ratio() < at.thresholds.software_timeout_ratio ||
         static_cast<double>(found.events) < at.thresholds.software_timeout_rate * sending;
}

/// Still sending, but nothing was received in the whole window or in its last second.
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
  return Finding{.severity = Severity::Warning,
                 .summary = fmt::format("{} receives requests twice, so its ACKs are late or lost: {}, {}", at.name(),
                                        count_of(found->events, "duplicate"), found->frequency(Side::Receiver)),
                 .evidence = at.changes({Signal::Duplicates})};
}

RuleResult packet_loss(const PortScope& at) {
  using enum Signal;
  const auto signals = {SequenceNaks, ImpliedNaks, OutOfSequence, Retransmits, RxDiscards, TxDiscards};
  if (auto why = lacking(at, signals, "sequence errors")) return *why;
  if (link_dropped(at)) return {};
  Finding finding{.severity = Severity::Warning};
  std::vector<std::string> notes;
  bool may_be_reordering = false;
  for (const LossSign& sign : kLossSigns) {
    const auto found = excess(at, sign.measure, at.thresholds.loss_events, at.thresholds.*sign.min_ratio);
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
    may_be_reordering = sign.may_be_reordering;
    if (may_be_reordering) notes.push_back(reordering_note(at.device));
  }
  if (finding.summary.empty()) return {};
  finding.evidence = at.changes(signals);
  append(finding.evidence, at.changes({AckTimeouts}));
  append(finding.evidence, std::move(notes));
  finding.causes =
      may_be_reordering ? causes_at(at, "fabric_loss reordering") : causes_at(at, "slow_receiver fabric_congestion");
  return finding;
}

RuleResult ack_timeout(const PortScope& at) {
  using enum Signal;
  const bool derivable = at.activity[SequenceNaks].total.has_value();
  if (auto why = lacking(at, {AckTimeouts, derivable ? Retransmits : AckTimeouts}, "timeouts")) return *why;
  if (link_dropped(at)) return {};
  // Once nothing comes back, earlier traffic in the window must not lower the ratio.
  const bool silent = receives_nothing(at.activity);
  const bool fell_silent = silent && at.count(RxPackets) > 0;
  // On mlx5 each real timeout stalls a QP for seconds, however much other QPs send.
  const bool adaptive = at.driver().adaptive_retransmission;
  const bool stalls = adaptive && static_cast<double>(at.count(AckTimeouts)) >= at.thresholds.stall_events;
  const auto found =
      excess(at, timeouts, at.thresholds.timeout_events, fell_silent || stalls ? 0 : at.thresholds.timeout_ratio);
  if (!found) return duplicates_at_receiver(at);
  // The adaptive timer fires early by design.
  if (adaptive && !silent && at.count(AckTimeouts) == 0 && found->events < kTimeoutsOfOneFailure) return {};
  if (at.driver().software && !silent && is_timer_noise(at, *found)) return {};

  std::uint64_t explained =
      kTimeoutsOfOneFailure * (at.activity[RetriesExceeded].total ? at.count(RetriesExceeded) : other_failures(at));
  if (excess(at, naks_received, at.thresholds.loss_events, at.thresholds.loss_ratio)) {
    explained += kFollowOnPerEvent * naks_received(at.activity).events;
  }
  if (excess(at, rnr_received, at.thresholds.rnr_events, at.thresholds.rnr_ratio)) explained += at.count(RnrNaks);
  if (found->events <= explained) return {};

  const double seconds =
      to_seconds(std::max(at.activity[AckTimeouts].recent_span, at.activity[Retransmits].recent_span));
  Finding finding{.severity = silent ? Severity::Critical : Severity::Warning,
                  .summary = fmt::format("ACK timeouts on {}: {}/s, {}{}", at.name(),
                                         format_si(static_cast<double>(found->events) / seconds),
                                         found->frequency(Side::Sender), silent ? "; nothing comes back" : ""),
                  .evidence = at.changes({AckTimeouts, Retransmits, SequenceNaks})};
  append(finding.evidence, found->comparison());
  finding.evidence.emplace_back(
      silent ? "the peer is gone, the path drops everything, or the path has a smaller MTU"
             : "if the peer counts duplicates, the ACKs are lost; if it counts none, the data is lost");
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
      .summary = fatal ? fmt::format("retries exhausted on {}, {}: a peer did not answer (completion status 12)",
                                     at.name(), times(failures))
                       : fmt::format("{} found a peer unresponsive, {}", at.name(), times(failures)),
      .evidence = at.changes({Signal::RetriesExceeded, Signal::AckTimeouts, Signal::Retransmits, Signal::LinkDowns})};
}

RuleResult completion_errors(const PortScope& at) {
  using enum Signal;
  if (at.driver().software) return {};
  if (auto why = lacking(at, {Flushes}, "flushed requests")) return *why;
  const std::uint64_t failures = other_failures(at);
  if (failures == 0) return {};
  // With a counter of exhausted retries, those failures are not among these.
  const bool timed_out = !at.activity[RetriesExceeded].total && at.count(AckTimeouts) + at.count(Retransmits) > 0;
  Finding finding{
      .severity = Severity::Critical,
      .summary = fmt::format("{} failed on {}{}", count_of(failures, "work request"), at.name(),
                             timed_out ? " after ACK timeouts: a peer probably did not answer (completion status 12)"
                                       : ", most likely with a protection or length error"),
      .evidence = at.changes({CompletionErrors, Flushes, AckTimeouts, Retransmits}),
      .causes = timed_out ? causes_at(at, "peer_down fabric_loss") : causes_at(at, "bad_memory_access acs_enabled")};
  if (!timed_out && failures <= at.activity.failures_in_teardown) {
    finding.severity = Severity::Info;
    finding.summary = fmt::format(
        "{} failed on {} while a process ended, as they do when a job is killed in the middle of a transfer",
        count_of(failures, "work request"), at.name());
  }
  finding.evidence.emplace_back("each failure ends a QP; the job's log has the exact status");
  return finding;
}

RuleResult receiver_not_ready(const PortScope& at) {
  using enum Signal;
  if (auto why = lacking(at, {RnrNaks, NoReceiveBuffer, RnrRetriesExceeded}, "RNR NAKs")) return *why;
  const auto here = excess(at, rnr_sent, at.thresholds.rnr_events, at.thresholds.rnr_ratio);
  const auto there = excess(at, rnr_received, at.thresholds.rnr_events, at.thresholds.rnr_ratio);
  const std::uint64_t failures = at.count(RnrRetriesExceeded);
  if (!here && !there && failures == 0) return {};

  Finding finding{.severity = failures > 0 ? Severity::Critical : Severity::Warning,
                  .evidence = at.changes({RnrRetriesExceeded, RnrNaks, NoReceiveBuffer})};
  if (failures > 0) {
    finding.summary = fmt::format("RNR retries exhausted on {}, {}: a peer posted no receive (completion status 13)",
                                  at.name(), times(failures));
  } else if (here) {
    finding.summary = fmt::format("a process on {} has no receive posted when messages arrive: {}, {}", at.name(),
                                  times(here->events), here->frequency(Side::Receiver));

  } else {
    finding.summary = fmt::format("{} sends to a peer that has posted no receive: {}, {}", at.name(),
                                  count_of(there->events, "RNR NAK"), there->frequency(Side::Sender));
  }
  finding.evidence.emplace_back("the receiving application is behind; the network is not at fault");
  return finding;
}

}  // namespace

std::vector<Rule> transport_rules() {
  return {{FindingId::PacketLoss, packet_loss, Ports::Active},
          {FindingId::AckTimeout, ack_timeout, Ports::Active},
          {FindingId::RetryExceeded, retry_exceeded},
          {FindingId::CompletionErrors, completion_errors},
          {FindingId::ReceiverNotReady, receiver_not_ready, Ports::Active}};
}

}  // namespace rdmatop::analysis
