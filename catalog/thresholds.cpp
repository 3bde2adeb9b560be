#include "catalog/thresholds.hpp"

#include <fmt/core.h>

#include <array>

#include "core/text.hpp"

namespace rdmatop {
namespace {

constexpr double kAnyAmount = 1e15;
constexpr double kYearOfSeconds = 365 * 86400;

#define THRESHOLD(name, most, meaning) \
  ThresholdInfo { #name, &Thresholds::name, most, meaning }
constexpr std::array kThresholdRows{
    THRESHOLD(ceiling_warning, 1, "Share of a ceiling in use that is a warning."),
    THRESHOLD(ceiling_critical, 1, "Share of a ceiling in use that is critical."),
    THRESHOLD(memlock_least_bytes, kAnyAmount, "A memlock limit below this is a warning, however little is pinned."),
    THRESHOLD(growth_qps, kAnyAmount, "QPs that a holder must gain, steadily, to be growing."),
    THRESHOLD(growth_warning_seconds, kYearOfSeconds, "Growth with more time left than this is only noted."),
    THRESHOLD(growth_critical_seconds, kYearOfSeconds, "Growth with less time left than this is critical."),
    THRESHOLD(error_qps, kAnyAmount, "QPs of one owner in the error state."),
    THRESHOLD(loss_events, kAnyAmount, "Sequence errors or drops in the window."),
    THRESHOLD(loss_ratio, kAnyAmount, "Sequence errors or drops for each packet."),
    THRESHOLD(loss_critical_ratio, kAnyAmount, "Sequence errors or drops for each packet that are critical."),
    THRESHOLD(resend_ratio, kAnyAmount, "Packets sent again, or received twice, for each packet."),
    THRESHOLD(timeout_events, kAnyAmount, "ACK timeouts in the window."),
    THRESHOLD(timeout_ratio, kAnyAmount, "ACK timeouts for each packet sent."),
    THRESHOLD(stall_events, kAnyAmount, "ACK timeouts in the window on mlx5 that no traffic excuses."),
    THRESHOLD(software_timeout_ratio, kAnyAmount, "The same on Soft-RoCE, whose timer also fires on a healthy link."),
    THRESHOLD(software_timeout_rate, kAnyAmount, "ACK timeouts for each second of sending that Soft-RoCE needs too."),
    THRESHOLD(rnr_events, kAnyAmount, "RNR NAKs in the window."),
    THRESHOLD(rnr_ratio, kAnyAmount, "RNR NAKs for each packet."),
    THRESHOLD(sibling_factor, kAnyAmount, "How much lower the ratios are for a port whose busy siblings are clean."),
    THRESHOLD(congestion_events, kAnyAmount, "ECN marks, CNPs or ticks of waiting in the window."),
    THRESHOLD(ecn_ratio, kAnyAmount, "ECN marks for each packet received."),
    THRESHOLD(cnp_ratio, kAnyAmount, "CNPs for each packet."),
    THRESHOLD(wait_ratio, kAnyAmount, "Ticks of port_xmit_wait for each 4-byte word sent."),
    THRESHOLD(pause_share, 1, "Share of the time paused that is congestion."),
    THRESHOLD(storm_share, 1, "Share of the time paused that is a storm."),
    THRESHOLD(link_error_events, kAnyAmount, "Damaged packets or symbols in the window."),
    THRESHOLD(flap_seconds, kYearOfSeconds, "Two link downs within this time are a flap."),
    THRESHOLD(cabled_siblings, kAnyAmount, "Like ports that must all be up for a never-used port to be a warning."),
    THRESHOLD(missing_seconds, kYearOfSeconds, "How long a vanished device is reported."),
    THRESHOLD(hold_seconds, kYearOfSeconds, "How long the live view and the exporter keep a finding after its cause."),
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
    if (!value || *value < 0 || *value > row.most) {
      return Error{fmt::format("{} takes a number from 0 to {:g}, not '{}'", name, row.most, printable(text))};
    }
    thresholds.*row.value = *value;
    return {};
  }
  return unknown_threshold(name);
}

}  // namespace rdmatop
