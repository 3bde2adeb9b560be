#include "core/signal.hpp"

#include <algorithm>

namespace rdmatop {
namespace {

constexpr auto signal_rows() {
  using enum Signal;
  using enum SignalUnit;
  using enum Side;
  return std::to_array<SignalInfo>({
      {TxBytes, Bytes, Sender, "Data sent."},
      {RxBytes, Bytes, Receiver, "Data received."},
      {TxPackets, Packets, Sender, "Packets sent."},
      {RxPackets, Packets, Receiver, "Packets received."},
      {Retransmits, Events, Sender, "Retransmissions, as the driver counts them: rounds on some, packets on others."},
      {AckTimeouts, Events, Sender, "No acknowledgement came in time, so the sender tried again. Recoverable."},
      {SequenceNaks, Events, Sender, "The peer reported a gap: packets to it were lost or reordered. Recoverable."},
      {ImpliedNaks, Events, Sender, "The reply to a read or an atomic was lost on its way here. Recoverable."},
      {OutOfSequence, Events, Receiver, "A packet came after a gap: loss, reordering, or an RNR NAK before it."},
      {Duplicates, Events, Receiver, "A request came twice: its acknowledgement was lost or late."},
      {RnrNaks, Events, Sender, "The peer had no receive posted, and asked the sender to wait. Recoverable."},
      {NoReceiveBuffer, Events, Receiver, "A message came while the application had no receive posted."},
      {RetriesExceeded, Events, Sender, "The peer did not answer any retry. The QP fails with status 12."},
      {RnrRetriesExceeded, Events, Sender, "The peer was not ready at any retry. The QP fails with status 13."},
      {CompletionErrors, Events, Either, "Work requests that completed with an error."},
      {RemoteErrors, Events, Sender, "The peer refused a request: a bad key, range, length or operation."},
      {EcnMarks, Packets, Receiver, "Packets that a congested switch marked on their way here."},
      {CnpsSent, Packets, Receiver, "Congestion notifications sent, asking a sender to slow down."},
      {CnpsReceived, Packets, Sender, "Congestion notifications received, asking this port to slow down."},
      {SlowRestartCnps, Packets, Sender, "Congestion notifications that the NIC made for itself after a loss."},
      {RxPauseTime, Microseconds, Link, "Time for which the network paused this port."},
      {TxPauseTime, Microseconds, Link, "Time for which this port paused the network: the host is the bottleneck."},
      {PauseStorms, Events, Link, "The NIC paused the network for so long that its watchdog acted."},
      {TxWait, Ticks, Link, "Ticks in which the port had data to send and no credit to send it."},
      {RxDiscards, Packets, Receiver, "Good packets that the NIC dropped on arrival."},
      {TxDiscards, Packets, Sender, "Packets that the NIC dropped instead of sending."},
      {LinkDowns, Events, Link, "Times that the link went down."},
      {LinkRecoveries, Events, Link, "Times that the link retrained after errors without going down."},
      {SymbolErrors, Events, Link, "Coding errors on the physical lanes."},
      {RxErrors, Packets, Link, "Packets that arrived damaged."},
      {IntegrityErrors, Events, Link, "Times that physical errors or buffer overruns passed the link's own limit."},
      {BadIcrc, Packets, Receiver, "Packets whose end-to-end checksum was wrong: damaged anywhere on the path."},
      {FecCorrected, Events, Link, "Errors that forward error correction mended. Normal on a fast link."},
      {FecUncorrected, Events, Link, "Errors that forward error correction could not mend."},
      {QpCreateErrors, Events, Either, "Attempts to create a QP that failed."},
  });
}

constexpr auto kSignalRows = signal_rows();
static_assert(std::ranges::equal(kSignalRows, all_of_enum<Signal>(), {}, &SignalInfo::signal));

}  // namespace

const SignalInfo& info_of(Signal signal) { return kSignalRows[static_cast<std::size_t>(signal)]; }

std::string metric_name(Signal signal) {
  if (signal == Signal::RxPauseTime || signal == Signal::TxPauseTime) return "rdma_port_pause_seconds_total";
  std::string name = signal == Signal::QpCreateErrors ? "rdma_" : "rdma_port_";
  name += name_of(signal);
  if (info_of(signal).unit == SignalUnit::Ticks) name += "_ticks";
  return name + "_total";
}

}  // namespace rdmatop
