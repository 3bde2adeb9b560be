#include <fmt/format.h>

#include <map>

#include "exporters/prometheus/sections.hpp"

namespace rdmatop::exporters {
namespace {

constexpr CounterGroup kPort = CounterGroup::Port;
constexpr CounterGroup kExtended = CounterGroup::PortExtended;
constexpr CounterGroup kHardware = CounterGroup::Hardware;

struct NodeCounter {
  CounterGroup group;
  std::string_view file;
  std::string_view name;  ///< Between "node_infiniband_" and "_total".
  unsigned scale = 1;
};

/// As of node_exporter 1.12.1. Its two slow-restart names really are swapped like this.
constexpr NodeCounter kNodeCounters[] = {
    {kExtended, "port_multicast_rcv_packets", "legacy_multicast_packets_received"},
    {kExtended, "port_multicast_xmit_packets", "legacy_multicast_packets_transmitted"},
    {kExtended, "port_rcv_data_64", "legacy_data_received_bytes", 4},
    {kExtended, "port_rcv_packets_64", "legacy_packets_received"},
    {kExtended, "port_unicast_rcv_packets", "legacy_unicast_packets_received"},
    {kExtended, "port_unicast_xmit_packets", "legacy_unicast_packets_transmitted"},
    {kExtended, "port_xmit_data_64", "legacy_data_transmitted_bytes", 4},
    {kExtended, "port_xmit_packets_64", "legacy_packets_transmitted"},
    {kPort, "excessive_buffer_overrun_errors", "excessive_buffer_overrun_errors"},
    {kPort, "link_downed", "link_downed"},
    {kPort, "link_error_recovery", "link_error_recovery"},
    {kPort, "local_link_integrity_errors", "local_link_integrity_errors"},
    {kPort, "multicast_rcv_packets", "multicast_packets_received"},
    {kPort, "multicast_xmit_packets", "multicast_packets_transmitted"},
    {kPort, "port_rcv_constraint_errors", "port_constraint_errors_received"},
    {kPort, "port_xmit_constraint_errors", "port_constraint_errors_transmitted"},
    {kPort, "port_rcv_data", "port_data_received_bytes", 4},
    {kPort, "port_xmit_data", "port_data_transmitted_bytes", 4},
    {kPort, "port_rcv_discards", "port_discards_received"},
    {kPort, "port_xmit_discards", "port_discards_transmitted"},
    {kPort, "port_rcv_errors", "port_errors_received"},
    {kPort, "port_rcv_packets", "port_packets_received"},
    {kPort, "port_xmit_packets", "port_packets_transmitted"},
    {kPort, "port_xmit_wait", "port_transmit_wait"},
    {kPort, "unicast_rcv_packets", "unicast_packets_received"},
    {kPort, "unicast_xmit_packets", "unicast_packets_transmitted"},
    {kPort, "port_rcv_remote_physical_errors", "port_receive_remote_physical_errors"},
    {kPort, "port_rcv_switch_relay_errors", "port_receive_switch_relay_errors"},
    {kPort, "symbol_error", "symbol_error"},
    {kPort, "VL15_dropped", "vl15_dropped"},
    {kHardware, "duplicate_request", "duplicate_requests_packets"},
    {kHardware, "implied_nak_seq_err", "implied_nak_seq_errors"},
    {kHardware, "local_ack_timeout_err", "local_ack_timeout_errors"},
    {kHardware, "np_cnp_sent", "np_cnp_packets_sent"},
    {kHardware, "np_ecn_marked_roce_packets", "np_ecn_marked_roce_packets_received"},
    {kHardware, "out_of_buffer", "out_of_buffer_drops"},
    {kHardware, "out_of_sequence", "out_of_sequence_packets_received"},
    {kHardware, "packet_seq_err", "packet_sequence_errors"},
    {kHardware, "req_cqe_error", "req_cqes_errors"},
    {kHardware, "req_cqe_flush_error", "req_cqes_flush_errors"},
    {kHardware, "req_remote_access_errors", "req_remote_access_errors"},
    {kHardware, "req_remote_invalid_request", "req_remote_invalid_request_errors"},
    {kHardware, "resp_cqe_error", "resp_cqes_errors"},
    {kHardware, "resp_cqe_flush_error", "resp_cqes_flush_errors"},
    {kHardware, "resp_local_length_error", "resp_local_length_errors"},
    {kHardware, "resp_remote_access_errors", "resp_remote_access_errors"},
    {kHardware, "rnr_nak_retry_err", "rnr_nak_retry_packets_received"},
    {kHardware, "roce_adp_retrans", "roce_adp_retransmits"},
    {kHardware, "roce_adp_retrans_to", "roce_adp_retransmits_timeout"},
    {kHardware, "roce_slow_restart", "roce_slow_restart_used"},
    {kHardware, "roce_slow_restart_cnps", "roce_slow_restart_cnps"},
    {kHardware, "roce_slow_restart_trans", "roce_slow_restart"},
    {kHardware, "rp_cnp_handled", "rp_cnp_packets_handled"},
    {kHardware, "rp_cnp_ignored", "rp_cnp_ignored_packets_received"},
    {kHardware, "rx_atomic_requests", "rx_atomic_requests"},
    {kHardware, "rx_dct_connect", "rx_dct_connect_requests"},
    {kHardware, "rx_read_requests", "rx_read_requests"},
    {kHardware, "rx_write_requests", "rx_write_requests"},
    {kHardware, "rx_icrc_encapsulated", "rx_icrc_encapsulated_errors"},
};

MetricSpec node_gauge(std::string_view name, std::string help, std::string_view labels = "device port") {
  return {fmt::format("node_infiniband_{}", name), MetricType::Gauge, labels, std::move(help)};
}

const MetricSpec kNodeInfo =
    node_gauge("info", "The device's board, firmware and type; always 1.", "board_id device firmware_version hca_type");
const MetricSpec kNodeState = node_gauge("state_id", "The kernel's number for the logical state; 4 is active.");
const MetricSpec kNodePhysicalState =
    node_gauge("physical_state_id", "The kernel's number for the physical state; 5 is link up.");
const MetricSpec kNodeRate = node_gauge("rate_bytes_per_second", "The link rate that the driver reports.");
const MetricSpec kNodeLifespan = node_gauge("lifespan_seconds", "How long sysfs caches hw_counters, in whole seconds.");

struct NodeFamily {
  MetricSpec spec;
  unsigned scale = 1;
};

using NodeFamilies = std::map<std::pair<CounterGroup, std::string_view>, NodeFamily>;

NodeFamilies make_node_families() {
  NodeFamilies families;
  for (const auto& [group, file, name, scale] : kNodeCounters) {
    const std::string help = fmt::format("The port's {}/{}{}.", name_of(group), file, scale == 1 ? "" : ", in bytes");
    families[{group, file}] = {
        {fmt::format("node_infiniband_{}_total", name), MetricType::Counter, "device port", help}, scale};
  }
  return families;
}

void add_node_port(Families& page, const Port& port, LabelValues labels) {
  static const NodeFamilies families = make_node_families();
  if (port.state != PortState::Unknown) page.add(kNodeState, labels, static_cast<int>(port.state));
  if (port.physical_state != PhysicalState::Unknown)
    page.add(kNodePhysicalState, labels, static_cast<int>(port.physical_state));
  if (port.rate_bits_per_second) page.add(kNodeRate, labels, static_cast<double>(*port.rate_bits_per_second) / 8);
  if (port.counter_lifespan_ms) {
    const std::uint64_t whole_seconds = *port.counter_lifespan_ms / 1000;
    page.add(kNodeLifespan, labels, static_cast<double>(whole_seconds));
  }
  for (const Counter& counter : port.counters) {
    const auto found = families.find({counter.group, counter.name});
    if (found == families.end() || !counter.value) continue;
    page.add(found->second.spec, labels, static_cast<double>(*counter.value) * found->second.scale);
  }
}

}  // namespace

void add_node_exporter_metrics(Families& page, const Device& device, Freshness fresh) {
  page.add_series(kNodeInfo, {device.board_id, device.name, device.firmware_version, device.hca_type}, true)
      .gauge.value = 1;
  if (!fresh.ports) return;
  for (const Port& port : device.ports) add_node_port(page, port, {device.name, std::to_string(port.number)});
}

}  // namespace rdmatop::exporters
