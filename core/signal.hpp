#pragma once

#include <string>
#include <string_view>

#include "core/named_enum.hpp"

namespace rdmatop {

/// What a counter means, whatever its vendor calls it. Rules, metrics and screens use only these.
enum class Signal {
  TxBytes,
  RxBytes,
  TxPackets,
  RxPackets,
  Retransmits,
  AckTimeouts,
  SequenceNaks,
  ImpliedNaks,
  OutOfSequence,
  Duplicates,
  RnrNaks,
  NoReceiveBuffer,
  RetriesExceeded,
  RnrRetriesExceeded,
  CompletionErrors,
  RemoteErrors,
  EcnMarks,
  CnpsSent,
  CnpsReceived,
  SlowRestartCnps,
  RxPauseTime,
  TxPauseTime,
  PauseStorms,
  TxWait,
  RxDiscards,
  TxDiscards,
  LinkDowns,
  LinkRecoveries,
  SymbolErrors,
  RxErrors,
  IntegrityErrors,
  BadIcrc,
  FecCorrected,
  FecUncorrected,
  QpCreateErrors,
  Flushes,
  WireTxPackets,
  WireRxPackets,
  ModuleErrors,
  ModuleOverheats,
};
constexpr auto enum_names(Signal) {
  return names("tx_bytes", "rx_bytes", "tx_packets", "rx_packets", "retransmits", "ack_timeouts", "sequence_naks",
               "implied_naks", "out_of_sequence", "duplicates", "rnr_naks", "no_receive_buffer", "retries_exceeded",
               "rnr_retries_exceeded", "completion_errors", "remote_errors", "ecn_marks", "cnps_sent", "cnps_received",
               "slow_restart_cnps", "rx_pause_time", "tx_pause_time", "pause_storms", "tx_wait", "rx_discards",
               "tx_discards", "link_downs", "link_recoveries", "symbol_errors", "rx_errors", "integrity_errors",
               "bad_icrc", "fec_corrected", "fec_uncorrected", "qp_create_errors", "flushes", "wire_tx_packets",
               "wire_rx_packets", "module_errors", "module_overheats");
}

}  // namespace rdmatop
