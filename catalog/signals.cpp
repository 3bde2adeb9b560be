#include "catalog/signals.hpp"

#include <algorithm>

namespace rdmatop {
namespace {

constexpr auto signal_rows() {
  using enum Signal;
  using enum SignalUnit;
  using enum Side;
  using enum SignalKind;
  return std::to_array<SignalInfo>({
      {TxBytes, Bytes, Sender, Traffic, "Data sent."},
      {RxBytes, Bytes, Receiver, Traffic, "Data received."},
      {TxPackets, Packets, Sender, Traffic, "Packets sent."},
      {RxPackets, Packets, Receiver, Traffic, "Packets received."},
      {Retransmits, Events, Sender, Fault,
       "Retransmissions, as the driver counts them: rounds on some, packets on others."},
      {AckTimeouts, Events, Sender, Fault, "No acknowledgement came in time, so the sender tried again. Recoverable."},
      {SequenceNaks, Events, Sender, Fault,
       "The peer reported a gap: packets to it were lost or reordered. Recoverable."},
      {ImpliedNaks, Events, Sender, Fault, "The reply to a read or an atomic was lost on its way here. Recoverable."},
      {OutOfSequence, Events, Receiver, Fault, "A packet came after a gap: loss, reordering, or an RNR NAK before it."},
      {Duplicates, Events, Receiver, Fault, "A request came twice: its acknowledgement was lost or late."},
      {RnrNaks, Events, Sender, Fault, "The peer had no receive posted, and asked the sender to wait. Recoverable."},
      {NoReceiveBuffer, Events, Receiver, Fault, "A message came while the application had no receive posted."},
      {RetriesExceeded, Events, Sender, Serious, "The peer did not answer any retry. The QP fails with status 12."},
      {RnrRetriesExceeded, Events, Sender, Serious,
       "The peer was not ready at any retry. The QP fails with status 13."},
      {CompletionErrors, Events, Either, Fault, "Work requests that completed with an error."},
      {RemoteErrors, Events, Sender, Serious, "The peer refused a request: a bad key, range, length or operation."},
      {EcnMarks, Packets, Receiver, Fault, "Packets that a congested switch marked on their way here."},
      {CnpsSent, Packets, Receiver, Fault, "Congestion notifications sent, asking a sender to slow down."},
      {CnpsReceived, Packets, Sender, Fault, "Congestion notifications received, asking this port to slow down."},
      {SlowRestartCnps, Packets, Sender, Fault, "Congestion notifications that the NIC made for itself after a loss."},
      {RxPauseTime, Microseconds, Link, Fault, "Time for which the network paused this port."},
      {TxPauseTime, Microseconds, Link, Fault,
       "Time for which this port paused the network: the host is the bottleneck."},
      {PauseStorms, Events, Link, Fault, "The NIC paused the network for so long that its watchdog fired."},
      {TxWait, Ticks, Link, Fault, "Ticks in which the port had data to send and no credit to send it."},
      {RxDiscards, Packets, Receiver, Fault, "Good packets that the NIC dropped on arrival."},
      {TxDiscards, Packets, Sender, Fault, "Packets that the NIC dropped instead of sending."},
      {LinkDowns, Events, Link, Serious, "Times that the link went down."},
      {LinkRecoveries, Events, Link, Serious, "Times that the link retrained after errors without going down."},
      {SymbolErrors, Events, Link, Serious, "Coding errors on the physical lanes."},
      {RxErrors, Packets, Link, Fault, "Packets that arrived damaged."},
      {IntegrityErrors, Events, Link, Fault,
       "Times that physical errors or buffer overruns passed the link's own limit."},
      {BadIcrc, Packets, Receiver, Fault, "Packets whose end-to-end checksum was wrong: damaged anywhere on the path."},
      {FecCorrected, Events, Link, Normal, "Errors that forward error correction fixed. Normal on a fast link."},
      {FecUncorrected, Events, Link, Fault, "Errors that forward error correction could not fix."},
      {QpCreateErrors, Events, Either, Serious, "Attempts to create a QP that failed."},
      {Flushes, Events, Either, Normal,
       "Completion errors that are flushes. They follow an error, or end a connection."},
      {WireTxPackets, Packets, Link, Traffic, "Packets sent on the wire, of every protocol and function."},
      {WireRxPackets, Packets, Link, Traffic, "Packets received on the wire, of every protocol and function."},
      {ModuleErrors, Events, Link, Serious, "Times that the transceiver or cable was found shorted or unreadable."},
      {ModuleOverheats, Events, Link, Serious, "Times that the transceiver was too hot."},
  });
}

constexpr auto kSignalRows = signal_rows();
static_assert(std::ranges::equal(kSignalRows, all_of_enum<Signal>(), {}, &SignalInfo::signal));

constexpr Signal kWatchedSignals[] = {
    Signal::LinkDowns,       Signal::LinkRecoveries,     Signal::SymbolErrors,     Signal::RxErrors,
    Signal::FecUncorrected,  Signal::PauseStorms,        Signal::RxDiscards,       Signal::AckTimeouts,
    Signal::RetriesExceeded, Signal::RnrRetriesExceeded, Signal::CompletionErrors, Signal::RemoteErrors,
    Signal::QpCreateErrors,
};

}  // namespace

const SignalInfo& info_of(Signal signal) { return kSignalRows[static_cast<std::size_t>(signal)]; }

std::span<const Signal> watched_signals() { return kWatchedSignals; }

std::string metric_name(Signal signal) {
  if (signal == Signal::RxPauseTime || signal == Signal::TxPauseTime) return "rdma_port_pause_seconds_total";
  std::string name = signal == Signal::QpCreateErrors ? "rdma_" : "rdma_port_";
  name += name_of(signal);
  if (info_of(signal).unit == SignalUnit::Ticks) name += "_ticks";
  return name + "_total";
}

}  // namespace rdmatop
