// The one table of counters. A row without a meaning of its own takes its signal's.
#include <initializer_list>
#include <vector>

#include "catalog/counter_table.hpp"

namespace rdmatop {
namespace {

class CounterRows {
 public:
  CounterRows() {
    add_standard();
    add_mlx5();
    add_mlx5_ethtool();
    add_rxe();
    add_bnxt_re();
    add_efa();
    add_ionic();
    add_irdma();
    add_mlx4();
    add_hns_and_erdma();
    add_hfi1();
  }

  std::span<const CounterSpec> all() const { return rows_; }

 private:
  using enum Signal;
  using enum CounterBehaviour;
  using Group = CounterGroup;
  static constexpr std::nullopt_t kRaw = std::nullopt;

  struct Row {
    std::string_view name;
    std::optional<Signal> signal;
    std::string_view meaning;
    unsigned scale = 1;
    bool exclusive = false;
  };

  void add(std::string_view driver, Group group, int bits, CounterBehaviour behaviour,
           std::initializer_list<Row> rows) {
    for (const Row& row : rows) {
      const std::string_view meaning = row.meaning.empty() ? info_of(row.signal.value()).meaning : row.meaning;
      rows_.push_back({driver, group, row.name, row.signal, bits, behaviour, row.scale, meaning, row.exclusive});
    }
  }

  // clang-format off
  void add_standard() {
    // 64 bits wide where the device has extended counters; a value past 32 bits shows that by itself.
    const std::initializer_list<Row> traffic{
        {"port_xmit_data", TxBytes, "Data sent, in 4-byte words whatever the lane count.", 4},
        {"port_rcv_data", RxBytes, "Data received, in 4-byte words whatever the lane count.", 4},
        {"port_xmit_packets", TxPackets},
        {"port_rcv_packets", RxPackets}};
    add("", Group::Port, 32, Saturates, traffic);
    add("mlx5", Group::Port, 64, Wraps, traffic);
    add("", Group::Port, 32, Saturates, {{"port_xmit_wait", TxWait}});
    add("", Group::Port, 16, Saturates, {
        {"symbol_error", SymbolErrors},
        {"port_rcv_errors", RxErrors},
        {"port_xmit_discards", TxDiscards, "Packets dropped instead of sent: the port was down or congested."},
        {"port_rcv_remote_physical_errors", kRaw, "Packets that an earlier hop marked as damaged."},
        {"port_rcv_switch_relay_errors", kRaw, "Packets that could not be forwarded."},
        {"VL15_dropped", kRaw, "Subnet management packets dropped for lack of buffers."}});
    add("", Group::Port, 8, Saturates, {
        {"link_downed", LinkDowns},
        {"link_error_recovery", LinkRecoveries},
        {"port_xmit_constraint_errors", kRaw, "Packets not sent because of a partition or filter."},
        {"port_rcv_constraint_errors", kRaw, "Packets refused because of a partition or filter."}});
    add("", Group::Port, 4, Saturates, {
        {"local_link_integrity_errors", IntegrityErrors, "Times that physical errors passed the link's own limit."},
        {"excessive_buffer_overrun_errors", IntegrityErrors, "Times that the receive buffer overran repeatedly."}});
    add("", Group::Port, 64, Wraps, {
        {"unicast_xmit_packets", kRaw, "Unicast packets sent."},
        {"unicast_rcv_packets", kRaw, "Unicast packets received."},
        {"multicast_xmit_packets", kRaw, "Multicast packets sent."},
        {"multicast_rcv_packets", kRaw, "Multicast packets received."}});
    add("", Group::PortExtended, 64, Wraps, {
        {"port_xmit_data_64", TxBytes, "Data sent, in 4-byte words.", 4},
        {"port_rcv_data_64", RxBytes, "Data received, in 4-byte words.", 4},
        {"port_xmit_packets_64", TxPackets},
        {"port_rcv_packets_64", RxPackets}});
    add("", Group::Netdev, 64, Wraps, {
        {"tx_bytes", TxBytes, "Bytes that the interface sent. Misses RDMA that is done in hardware."},
        {"rx_bytes", RxBytes, "Bytes that the interface received. Misses RDMA that is done in hardware."},
        {"tx_packets", TxPackets, "Packets that the interface sent. Misses RDMA that is done in hardware."},
        {"rx_packets", RxPackets, "Packets that the interface received. Misses RDMA that is done in hardware."}});
  }

  /// mlx5's names, which newer bnxt_re drivers took over.
  void add_transport(std::string_view driver, int bits) {
    add(driver, Group::Hardware, bits, Wraps, {
        {"local_ack_timeout_err", AckTimeouts},
        {"packet_seq_err", SequenceNaks},
        {"implied_nak_seq_err", ImpliedNaks},
        {"out_of_sequence", OutOfSequence},
        {"duplicate_request", Duplicates},
        {"rnr_nak_retry_err", RnrNaks},
        {"out_of_buffer", NoReceiveBuffer},
        {"req_cqe_error", CompletionErrors, "Send requests that completed with an error, flushes included."},
        {"resp_cqe_error", CompletionErrors, "Receives that completed with an error, flushes included."},
        {"req_remote_access_errors", RemoteErrors, "The peer refused a key or an address range."},
        {"req_remote_invalid_request", RemoteErrors, "The peer refused a request as invalid."},
        {"req_cqe_flush_error", Flushes, "Send requests flushed after their QP failed."},
        {"resp_cqe_flush_error", Flushes, "Receives flushed after their QP failed."},
        {"resp_remote_access_errors", kRaw, "Requests that this end refused for their key or address range."},
        {"resp_local_length_error", kRaw, "Messages longer than the receive posted for them."}});
    add(driver, Group::Hardware, 64, Wraps, {
        {"np_ecn_marked_roce_packets", EcnMarks},
        {"rp_cnp_handled", CnpsReceived}});
  }

  void add_mlx5() {
    add_transport("mlx5", 32);
    add("mlx5", Group::Hardware, 32, Wraps, {
        {"roce_adp_retrans", Retransmits, "Early retransmissions by the adaptive timer, before an ACK timeout.", 1, true},
        {"req_transport_retries_exceeded", RetriesExceeded},
        {"req_rnr_retries_exceeded", RnrRetriesExceeded},
        {"roce_slow_restart_cnps", SlowRestartCnps},
        {"roce_adp_retrans_to", kRaw, "Times that adaptive retransmission ran into its own timeout."},
        {"roce_slow_restart", kRaw, "Times that slow restart was used."},
        {"roce_slow_restart_trans", kRaw, "Times that a QP changed to slow restart."},
        {"rx_write_requests", kRaw, "RDMA writes received."},
        {"rx_read_requests", kRaw, "RDMA reads received."},
        {"rx_atomic_requests", kRaw, "Atomic requests received."},
        {"rx_dct_connect", kRaw, "Connection requests received by DC targets."}});
    add("mlx5", Group::Hardware, 64, Wraps, {
        {"np_cnp_sent", CnpsSent},
        {"rp_cnp_ignored", CnpsReceived, "Congestion notifications ignored: congestion control is off for the priority."},
        {"rx_icrc_encapsulated", BadIcrc},
        {"cc_rx_ce_pkts", kRaw, "Optional: ECN-marked packets received."},
        {"cc_rx_cnp_pkts", kRaw, "Optional: congestion notifications received."},
        {"cc_tx_cnp_pkts", kRaw, "Optional: congestion notifications sent."},
        {"rdma_tx_bytes", kRaw, "Optional: bytes sent since it was enabled."},
        {"rdma_rx_bytes", kRaw, "Optional: bytes received since it was enabled."},
        {"rdma_tx_packets", kRaw, "Optional: packets sent since it was enabled."},
        {"rdma_rx_packets", kRaw, "Optional: packets received since it was enabled."}});
    add("mlx5", Group::Hardware, 32, Wraps, {
        {"vport_local_ack_timeout_err", kRaw, "In switchdev mode, the ACK timeouts of the VF behind a representor."},
        {"vport_packet_seq_err", kRaw, "That VF's sequence NAKs."},
        {"vport_out_of_sequence", kRaw, "That VF's gaps in what it received."},
        {"vport_out_of_buffer", kRaw, "That VF's messages that found no receive posted."},
        {"vport_req_cqe_error", kRaw, "That VF's send requests that completed with an error."},
        {"vport_resp_cqe_error", kRaw, "That VF's receives that completed with an error."}});
  }

  void add_mlx5_ethtool() {
    add("mlx5", Group::Ethtool, 64, Wraps, {
        {"rx_prio{}_pause_duration", RxPauseTime},
        {"tx_prio{}_pause_duration", TxPauseTime},
        {"rx_global_pause_duration", RxPauseTime},
        {"tx_global_pause_duration", TxPauseTime},
        {"tx_pause_storm_warning_events", kRaw, "Long pauses that ended before the watchdog acted. Informative."},
        {"tx_pause_storm_error_events", PauseStorms, "The NIC paused the network for so long that it gave up pausing."},
        {"rx_discards_phy", RxDiscards, "Packets dropped for lack of port buffer."},
        {"tx_discards_phy", TxDiscards},
        {"rx_crc_errors_phy", RxErrors},
        {"rx_symbol_err_phy", SymbolErrors},
        {"rx_corrected_bits_phy", FecCorrected},
        {"rx_pcs_symbol_err_phy", FecUncorrected},
        {"rx_err_lane_{}_phy", kRaw, "Bit errors on one lane, before FEC."},
        {"link_down_events_phy", LinkDowns},
        {"tx_vport_rdma_unicast_bytes", TxBytes},
        {"rx_vport_rdma_unicast_bytes", RxBytes},
        {"tx_vport_rdma_unicast_packets", TxPackets},
        {"rx_vport_rdma_unicast_packets", RxPackets},
        {"tx_packets_phy", WireTxPackets},
        {"rx_packets_phy", WireRxPackets},
        {"module_bus_stuck", ModuleErrors, "Times that the transceiver's I2C bus was stuck."},
        {"module_bad_shorted", ModuleErrors, "Times that the cable or transceiver was found bad or shorted."},
        {"module_high_temp", ModuleOverheats},
        {"rx_pci_signal_integrity", kRaw, "Times that the PCIe link retrained after errors in what it received."},
        {"tx_pci_signal_integrity", kRaw, "Times that the PCIe link retrained because the other end asked."},
        {"rx_pause_ctrl_phy", kRaw, "Pause frames received."},
        {"tx_pause_ctrl_phy", kRaw, "Pause frames sent."},
        {"rx_prio{}_pause", kRaw, "Pause frames received for a priority."},
        {"tx_prio{}_pause", kRaw, "Pause frames sent for a priority."},
        {"rx_prio{}_discards", kRaw, "Packets of a priority dropped for lack of port buffer."},
        {"outbound_pci_stalled_rd_events", kRaw, "Seconds in which PCIe reads were stalled much of the time."},
        {"outbound_pci_stalled_wr_events", kRaw, "Seconds in which PCIe writes were stalled much of the time."}});
    add("mlx5", Group::Ethtool, 64, Gauge, {
        {"outbound_pci_stalled_rd", kRaw, "Percent of the last second in which PCIe reads were stalled."},
        {"outbound_pci_stalled_wr", kRaw, "Percent of the last second in which PCIe writes were stalled."}});
  }

  void add_rxe() {
    add("rxe", Group::Hardware, 64, Wraps, {
        {"sent_bytes", TxBytes},
        {"rcvd_bytes", RxBytes},
        {"sent_pkts", TxPackets},
        {"rcvd_pkts", RxPackets},
        {"completer_retry_err", Retransmits, "Retry rounds, after a NAK or a timeout. A healthy link has a few."},
        {"rcvd_seq_err", SequenceNaks},
        {"out_of_seq_request", OutOfSequence},
        {"duplicate_request", Duplicates},
        {"rcvd_rnr_err", RnrNaks},
        {"send_rnr_err", NoReceiveBuffer},
        {"retry_exceeded_err", RetriesExceeded},
        {"retry_rnr_exceeded_err", RnrRetriesExceeded},
        {"link_downed", LinkDowns},
        {"send_err", kRaw, "Packets that the IP stack would not take."},
        {"ack_deferred", kRaw, "Acknowledgements handled later. Scheduling noise."},
        {"rdma_sends", kRaw, "Send requests completed."},
        {"rdma_recvs", kRaw, "Receives completed."}});
  }

  void add_bnxt_re() {
    add_transport("bnxt_re", 64);
    add("bnxt_re", Group::Hardware, 64, Wraps, {
        {"tx_bytes", TxBytes},
        {"rx_bytes", RxBytes},
        {"tx_pkts", TxPackets},
        {"rx_pkts", RxPackets},
        {"to_retransmits", AckTimeouts},
        {"seq_err_naks_rcvd", SequenceNaks},
        {"missing_resp", ImpliedNaks},
        {"oos_drop_count", OutOfSequence},
        {"dup_req", Duplicates},
        {"rnr_naks_rcvd", RnrNaks},
        {"rx_out_of_buffer", NoReceiveBuffer},
        {"max_retry_exceeded", RetriesExceeded},
        {"remote_access_err", RemoteErrors},
        {"remote_invalid_req_err", RemoteErrors},
        {"remote_op_err", RemoteErrors},
        {"rx_ecn_marked_pkts", EcnMarks},
        {"tx_cnp_pkts", CnpsSent},
        {"np_cnp_pkts", CnpsSent},
        {"rx_cnp_pkts", CnpsReceived},
        {"rx_roce_discards", RxDiscards},
        {"tx_roce_discards", TxDiscards}});
    for (const std::string_view name : {"active_pds", "active_ahs", "active_qps", "active_rc_qps", "active_ud_qps",
                                        "active_srqs", "active_cqs", "active_mrs", "active_mws"}) {
      add("bnxt_re", Group::Hardware, 64, Gauge, {{name, kRaw, "Objects of this kind in use now."}});
    }
    for (const std::string_view name : {"watermark_pds", "watermark_ahs", "watermark_qps", "watermark_rc_qps",
                                        "watermark_ud_qps", "watermark_srqs", "watermark_cqs", "watermark_mrs",
                                        "watermark_mws"}) {
      add("bnxt_re", Group::Hardware, 64, Gauge, {{name, kRaw, "The most objects of this kind in use at once."}});
    }
    add("bnxt_re", Group::Ethtool, 64, Wraps, {
        {"pfc_pri{}_rx_duration_us", RxPauseTime},
        {"pfc_pri{}_tx_duration_us", TxPauseTime},
        {"rx_fcs_err_frames", RxErrors},
        {"rx_pcs_symbol_err", SymbolErrors},
        {"rx_fec_corrected_blocks", FecCorrected},
        {"rx_fec_uncorrectable_blocks", FecUncorrected},
        {"link_down_events", LinkDowns}});
  }

  void add_efa() {
    add("efa", Group::Hardware, 64, Wraps, {
        {"tx_bytes", TxBytes},
        {"rx_bytes", RxBytes},
        {"tx_pkts", TxPackets},
        {"rx_pkts", RxPackets},
        {"retrans_pkts", Retransmits, "Packets sent again."},
        {"retrans_timeout_events", AckTimeouts},
        {"unresponsive_remote_events", RetriesExceeded, "Times that a peer was found unresponsive."},
        {"rx_drops", RxDiscards},
        {"rdma_read_wr_err", CompletionErrors},
        {"rdma_write_wr_err", CompletionErrors},
        {"create_qp_err", QpCreateErrors},
        {"retrans_bytes", kRaw, "Bytes sent again."},
        {"impaired_remote_conn_events", kRaw, "Times that a connection was found impaired and was slowed down."}});
  }

  /// The names come from the firmware, misspellings included.
  void add_ionic() {
    add("ionic", Group::Hardware, 64, Wraps, {
        {"tx_rdma_ucast_bytes", TxBytes},
        {"tx_rdma_mcast_bytes", TxBytes},
        {"rx_rdma_ucast_bytes", RxBytes},
        {"rx_rdma_mcast_bytes", RxBytes},
        {"tx_rdma_ucast_pkts", TxPackets},
        {"tx_rdma_mcast_pkts", TxPackets},
        {"rx_rdma_ucast_pkts", RxPackets},
        {"rx_rdma_mcast_pkts", RxPackets},
        {"tx_rdma_retx_pkts", Retransmits, "Packets sent again."},
        {"tx_rdma_ack_timeout", AckTimeouts},
        {"req_rx_pkt_seq_err", SequenceNaks},
        {"req_rx_impl_nak_seq_err", ImpliedNaks},
        {"resp_rx_outouf_seq", OutOfSequence},
        {"resp_rx_dup_request", Duplicates},
        {"req_rx_rnr_retry_err", RnrNaks},
        {"resp_rx_outof_buf", NoReceiveBuffer},
        {"req_tx_retry_excd_err", RetriesExceeded},
        {"req_rx_cqe_err", CompletionErrors},
        {"resp_rx_cqe_err", CompletionErrors},
        {"req_rx_rmt_acc_err", RemoteErrors},
        {"req_rx_rmt_req_err", RemoteErrors},
        {"req_rx_oper_err", RemoteErrors},
        {"rx_rdma_ecn_pkts", EcnMarks},
        {"tx_rdma_cnp_pkts", CnpsSent},
        {"rx_rdma_cnp_pkts", CnpsReceived},
        {"tx_rdma_retx_bytes", kRaw, "Bytes sent again."},
        {"resp_tx_pkt_seq_err", kRaw, "Sequence NAKs sent, for the gaps that resp_rx_outouf_seq counts."},
        {"resp_tx_rnr_retry_err", kRaw, "RNR NAKs sent, for the messages that resp_rx_outof_buf counts."}});
    add("ionic", Group::Ethtool, 64, Wraps, {
        {"rx_pripause_{}_1us_count", RxPauseTime},
        {"tx_pripause_{}_1us_count", TxPauseTime},
        {"rx_pause_1us_count", RxPauseTime},
        {"frames_rx_bad_fcs", RxErrors},
        {"frames_rx_dropped", RxDiscards},
        {"frames_rx_pripause", kRaw, "Priority pause frames received."},
        {"frames_tx_pripause", kRaw, "Priority pause frames sent."}});
  }

  void add_irdma() {
    add("irdma", Group::Hardware, 64, Wraps, {
        {"ip4OutOctets", TxBytes},
        {"ip6OutOctets", TxBytes},
        {"ip4InOctets", RxBytes},
        {"ip6InOctets", RxBytes},
        {"ip4OutPkts", TxPackets},
        {"ip6OutPkts", TxPackets},
        {"ip4InPkts", RxPackets},
        {"ip6InPkts", RxPackets},
        {"RetransSegs", Retransmits, "Segments sent again."},
        {"tcpRetransSegs", Retransmits, "Segments sent again."},
        {"RTO", AckTimeouts},
        {"Nak Sequence Error", SequenceNaks},
        {"Nak Sequence Error Implied", ImpliedNaks},
        {"Rcvd Out of order packets", OutOfSequence},
        {"RNR received", RnrNaks},
        {"RNR sent", NoReceiveBuffer},
        {"RxECNMrkd", EcnMarks},
        {"cnpSent", CnpsSent},
        {"cnpHandled", CnpsReceived},
        {"cnpIgnored", CnpsReceived},
        {"CRC errors", BadIcrc},
        {"ip4InDiscards", RxDiscards},
        {"ip6InDiscards", RxDiscards}});
    // The ice driver's, which counts pause frames and not their duration.
    add("irdma", Group::Ethtool, 64, Wraps, {
        {"rx_crc_errors.nic", RxErrors},
        {"illegal_bytes.nic", SymbolErrors},
        {"rx_dropped.nic", RxDiscards},
        {"link_xoff_rx.nic", kRaw, "Pause frames received."},
        {"link_xoff_tx.nic", kRaw, "Pause frames sent."},
        {"rx_priority_{}_xoff.nic", kRaw, "Pause frames received for a priority."},
        {"tx_priority_{}_xoff.nic", kRaw, "Pause frames sent for a priority."}});
  }

  void add_mlx4() {
    add("mlx4", Group::Hardware, 32, Wraps, {
        {"sq_num_to", AckTimeouts},
        {"sq_num_oos", SequenceNaks},
        {"rq_num_oos", OutOfSequence},
        {"rq_num_dup", Duplicates},
        {"sq_num_rnr", RnrNaks},
        {"rq_num_rnr", NoReceiveBuffer},
        {"sq_num_tree", RetriesExceeded},
        {"sq_num_rree", RnrRetriesExceeded},
        {"sq_num_rae", RemoteErrors},
        {"sq_num_rire", RemoteErrors},
        {"sq_num_roe", RemoteErrors}});
  }

  void add_hns_and_erdma() {
    add("hns", Group::Hardware, 64, Wraps, {
        {"tx_pkt", TxPackets},
        {"rx_pkt", RxPackets},
        {"rx_err_pkt", RxErrors},
        {"tx_cnp_pkt", CnpsSent},
        {"rx_cnp_pkt", CnpsReceived},
        {"ecn_doorbell", EcnMarks},
        {"tx_err_pkt", kRaw, "Packets that could not be sent."}});
    // The kernel's driver, then the vendor's own.
    add("erdma", Group::Hardware, 64, Wraps, {
        {"tx_bytes_cnt", TxBytes},
        {"rx_bytes_cnt", RxBytes},
        {"tx_packets_cnt", TxPackets},
        {"rx_packets_cnt", RxPackets},
        {"tx_disable_drop_cnt", TxDiscards},
        {"tx_bps_limit_drop_cnt", TxDiscards},
        {"tx_pps_limit_drop_cnt", TxDiscards},
        {"rx_disable_drop_cnt", RxDiscards},
        {"rx_bps_limit_drop_cnt", RxDiscards},
        {"rx_pps_limit_drop_cnt", RxDiscards},
        {"hw_tx_bytes_cnt", TxBytes},
        {"hw_rx_bytes_cnt", RxBytes},
        {"hw_tx_packets_cnt", TxPackets},
        {"hw_rx_packets_cnt", RxPackets},
        {"hw_disable_drop_cnt", TxDiscards},
        {"hw_bps_limit_drop_cnt", TxDiscards},
        {"hw_pps_limit_drop_cnt", TxDiscards},
        {"hw_rx_disable_drop_cnt", RxDiscards},
        {"hw_rx_bps_limit_drop_cnt", RxDiscards},
        {"hw_rx_pps_limit_drop_cnt", RxDiscards},
        {"verbs_create_qp_failed_cnt", QpCreateErrors}});
  }

  void add_hfi1() {
    add("hfi1", Group::Hardware, 32, Wraps, {
        {"RcResend", Retransmits, "Packets sent again."},
        {"RcTimeOut", AckTimeouts},
        {"SeqNak", SequenceNaks},
        {"RdmaSeq", ImpliedNaks},
        {"RcSeqNak", OutOfSequence},
        {"RcDupRew", Duplicates},
        {"RnrNak", RnrNaks},
        {"OtherNak", RemoteErrors}});
  }
  // clang-format on

  std::vector<CounterSpec> rows_;
};

}  // namespace

std::span<const CounterSpec> counter_table() {
  // Never freed, like the index that points into it.
  static const CounterRows& rows = *new CounterRows;
  return rows.all();
}

}  // namespace rdmatop
