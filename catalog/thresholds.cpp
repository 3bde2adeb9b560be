#include "catalog/thresholds.hpp"

#include <fmt/format.h>

#include <array>

#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop {
namespace {

#define THRESHOLD(name, unit, meaning) \
  ThresholdInfo { #name, &Thresholds::name, ThresholdUnit::unit, meaning }
constexpr std::array kThresholdRows{
    THRESHOLD(ceiling_warning, Share, "Share of a limit in use that is a warning."),
    THRESHOLD(ceiling_critical, Share, "Share of a limit in use that is critical."),
    THRESHOLD(memlock_least_bytes, Bytes, "A memlock limit below this is a warning, however little is pinned."),
    THRESHOLD(growth_qps, Number, "QPs that an owner must gain steadily to count as growing."),
    THRESHOLD(leak_seconds, Seconds, "Growth that has lasted for less than this may be a job that is connecting."),
    THRESHOLD(growth_warning_seconds, Seconds, "Growth with more time left than this is only a note."),
    THRESHOLD(growth_critical_seconds, Seconds, "Growth with less time left than this is critical."),
    THRESHOLD(error_qps, Number, "QPs of one owner in the error state."),
    THRESHOLD(loss_events, Number, "Sequence errors or drops in the window."),
    THRESHOLD(loss_ratio, PerPacket, "Sequence errors or drops for each packet."),
    THRESHOLD(loss_critical_ratio, PerPacket, "Sequence errors or drops for each packet that are critical."),
    THRESHOLD(resend_ratio, PerPacket, "Packets sent again, or received twice, for each packet."),
    THRESHOLD(timeout_events, Number, "ACK timeouts in the window."),
    THRESHOLD(timeout_ratio, PerPacket, "ACK timeouts for each packet sent."),
    THRESHOLD(stall_events, Number, "ACK timeouts in the window on mlx5 that count at any traffic."),
    THRESHOLD(software_timeout_ratio, PerPacket,
              "ACK timeouts for each packet on Soft-RoCE, whose timer also fires on a healthy link."),
    THRESHOLD(software_timeout_rate, Number, "ACK timeouts for each second of sending that Soft-RoCE needs too."),
    THRESHOLD(rnr_events, Number, "RNR NAKs in the window."),
    THRESHOLD(rnr_ratio, PerPacket, "RNR NAKs for each packet."),
    THRESHOLD(sibling_factor, Number, "How much lower the ratios are for a port when the other busy ports are clean."),
    THRESHOLD(congestion_events, Number, "ECN marks, CNPs or ticks of waiting in the window."),
    THRESHOLD(ecn_ratio, PerPacket, "ECN marks for each packet received."),
    THRESHOLD(cnp_ratio, PerPacket, "CNPs for each packet."),
    THRESHOLD(wait_ratio, Number, "Ticks of port_xmit_wait for each 4-byte word sent."),
    THRESHOLD(slowed_share, Share,
              "A port that moves at least this share of its rate is not slowed by ECN or by waits."),
    THRESHOLD(pause_share, Share, "Share of the time paused that is congestion."),
    THRESHOLD(storm_share, Share, "Share of the time paused that is a storm."),
    THRESHOLD(link_error_events, Number, "Damaged packets or symbols in the window."),
    THRESHOLD(steady_error_times, Number, "Separate times in an hour at which symbol errors came. Our choice."),
    THRESHOLD(symbol_errors_an_hour, Number, "Slow symbol errors that are a reason to drain, as in NVSentinel."),
    THRESHOLD(raw_ber, Number, "A raw bit error ratio that is a note, from Oracle's oci-hpc checks."),
    THRESHOLD(raw_ber_growth, Number, "How much such a ratio must have grown to be a warning. Our choice."),
    THRESHOLD(raw_ber_limit, Number, "A raw bit error ratio that is a warning without growth. Our choice."),
    THRESHOLD(effective_ber, Number, "The bit error ratio after FEC on InfiniBand, from ibdiagnet's BER test."),
    THRESHOLD(fec_tail_codewords, Number, "Codewords in one FEC bin from 7 up, as in the mlxlink_info script."),
    THRESHOLD(light_margin_db, Number, "Light this close to a module's low alarm is weak, as in sichek."),
    THRESHOLD(module_celsius, Number, "Too hot for a module that states no limit, as in sichek."),
    THRESHOLD(pcie_corrected_rate, Number, "Corrected PCIe errors a second that are a warning. Our choice."),
    THRESHOLD(flap_seconds, Seconds, "Two link downs within this time are a flap."),
    THRESHOLD(drain_outages, Number, "Outages of one link in the past day that are critical, and a reason to drain."),
    THRESHOLD(old_link_downs, Number, "Outages since the driver was loaded that are a note, without a history."),
    THRESHOLD(old_link_errors, Number,
              "Physical errors since the driver was loaded that are a note, without a history."),
    THRESHOLD(cabled_siblings, Number, "An unused port is a warning if this many of its model are all up."),
    THRESHOLD(missing_seconds, Seconds, "How long a missing device is reported."),
    THRESHOLD(fault_seconds, Seconds, "How long a firmware, heat, cable or PCIe event is reported."),
    THRESHOLD(hold_seconds, Seconds, "How long the live view and the exporter keep a finding after its cause."),
};
#undef THRESHOLD
static_assert(kThresholdRows.size() * sizeof(double) == sizeof(Thresholds), "a threshold has no row");

Error unknown_threshold(std::string_view name) {
  std::vector<std::string> known;
  known.reserve(kThresholdRows.size());
  for (const ThresholdInfo& row : kThresholdRows) known.emplace_back(row.name);
  const auto closest = closest_name(name, known);
  return {fmt::format("there is no threshold named '{}'", printable(name)),
          closest ? fmt::format("did you mean {}?", *closest) : "rdmatop doctor --list-thresholds shows them all"};
}

}  // namespace

double ThresholdInfo::max() const {
  constexpr double kYearOfSeconds = 365 * 86400;
  return unit == ThresholdUnit::Share ? 1 : unit == ThresholdUnit::Seconds ? kYearOfSeconds : 1e15;
}

std::string ThresholdInfo::text_of(const Thresholds& thresholds) const {
  const double number = thresholds.*value;
  if (unit == ThresholdUnit::Bytes) return format_bytes(static_cast<std::uint64_t>(number));
  if (unit == ThresholdUnit::Seconds) return format_duration(from_seconds(number));
  return unit == ThresholdUnit::Number ? fmt::format("{:g}", number) : fmt::format("{:g}%", number * 100);
}

std::span<const ThresholdInfo> threshold_table() { return kThresholdRows; }

Status set_threshold(Thresholds& thresholds, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    return Error{fmt::format("'{}' is not NAME=VALUE", printable(assignment)), "for example loss_ratio=0.001"};
  }
  const std::string_view name = trim(assignment.substr(0, equals)), text = trim(assignment.substr(equals + 1));
  for (const ThresholdInfo& row : kThresholdRows) {
    if (row.name != name) continue;
    const auto value = parse_double(text);
    if (!value || *value < 0 || *value > row.max()) {
      return Error{fmt::format("{} takes a number from 0 to {:g}, not '{}'", name, row.max(), printable(text))};
    }
    thresholds.*row.value = *value;
    return {};
  }
  return unknown_threshold(name);
}

}  // namespace rdmatop
