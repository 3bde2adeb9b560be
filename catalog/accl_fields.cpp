#include "catalog/accl_fields.hpp"

#include <array>

namespace rdmatop {
namespace {

// The layout has only grown from mstflint 4.12 to 4.36. The select names follow no rule.
constexpr auto kAcclFields = std::to_array<AcclField>({
    {kAdaptiveRoutingField, "adaptive_routing_forced_en_field_select", 5, 1, 5, 1,
     "new QPs use adaptive routing; at 0 they do not"},
    {"selective_repeat_forced_en", "selective_repeat_forced_en_field_select", 6, 1, 6, 1,
     "new QPs resend only the lost packets"},
    {"roce_adp_retrans_en", "roce_adp_retrans_field_select", 0, 1, 0, 1, "the retransmit timer adapts"},
    {"roce_tx_window_en", "roce_tx_window_field_select", 1, 1, 1, 1, "a window limits the data in flight"},
    {"roce_slow_restart_en", "roce_slow_restart_field_select", 2, 1, 2, 1, "senders restart slowly after congestion"},
    {"roce_slow_restart_idle_en", "roce_slow_restart_idle_field_select", 3, 1, 3, 1,
     "senders restart slowly after idling"},
    {"min_ack_timeout_limit_disabled", "min_ack_timeout_limit_disabled_field_select", 4, 1, 4, 1,
     "ACK timeouts may go below the firmware's floor"},
    {"dc_half_handshake_en", "dc_half_handshake_en_field_select", 7, 1, 7, 1, "DC uses the half handshake by default"},
    {"cc_per_plane_en", "cc_per_plane_en_field_select", 8, 1, 8, 1, "each plane has its own congestion control"},
    {"ack_dscp_force", "ack_dscp_force_field_select", 9, 1, 9, 1, "ACKs carry a fixed DSCP"},
    {"ack_dscp", "ack_dscp_force_field_select", 9, 1, 10, 6, "the DSCP that ack_dscp_force puts on ACKs"},
    {"cc_burst_size", "cc_burst_size_select", 10, 1, 24, 3, "congestion-control burst: 0 4K, 1 8K, 2 16K, 7 1.5K",
     0b1000'0111},
    {"cc_probe_mp_mode", "cc_probe_mp_mode_field_select", 11, 2, 20, 2, "probes on the wrong plane are discarded",
     0b11},
    {"ifa2_turn_around_en", "ifa2_turn_around_select", 27, 1, 27, 1, "IFA2 telemetry packets are turned around"},
});

}  // namespace

std::span<const AcclField> accl_fields() { return kAcclFields; }

const AcclField* find_accl_field(std::string_view name) {
  for (const AcclField& field : kAcclFields) {
    if (field.name == name) return &field;
  }
  return nullptr;
}

}  // namespace rdmatop
