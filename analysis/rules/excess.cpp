#include "analysis/rules/excess.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// The largest jumbo frame. Bytes divided by it give a minimum for packets that are not counted.
constexpr double kLargestPacketBytes = 9216;
/// Our choice: another port is compared only if it has at least this share of this port's traffic.
constexpr double kBusyShare = 0.25;
/// Our choice: another port counts as clean below this share of this port's ratio.
constexpr double kCleanShare = 0.1;

double mean_rate(const Trend& trend) {
  return trend.recent ? static_cast<double>(*trend.recent) / to_seconds(trend.recent_span) : 0;
}

}  // namespace

EventCount count_events(const PortActivity& port, Side side, std::initializer_list<Signal> signals,
                        std::initializer_list<Signal> explained_by) {
  EventCount result;
  Duration span{};
  for (const Signal signal : signals) {
    result.events += port[signal].recent.value_or(0);
    span = std::max(span, port[signal].recent_span);
  }
  for (const Signal signal : explained_by) result.events -= std::min(result.events, port[signal].recent.value_or(0));
  // Errors may be read on a slower cycle than traffic, and so span another time.
  const bool sent = side == Side::Sender;
  const double packets = mean_rate(port[sent ? Signal::TxPackets : Signal::RxPackets]);
  const double bytes = mean_rate(port[sent ? Signal::TxBytes : Signal::RxBytes]);
  result.packets = std::max(packets, bytes / kLargestPacketBytes) * to_seconds(span);
  return result;
}

std::string Excess::frequency(Side side) const {
  const std::string_view way = side == Side::Sender ? "sent" : "received";
  if (packets < 1) return fmt::format("with no packets counted as {}", way);
  if (ratio() > 0.5) return fmt::format("against {} {}", count_of(std::llround(packets), "packet"), way);
  return fmt::format("1 for every {} packets {}", format_count(std::llround(1 / ratio())), way);
}

std::vector<std::string> Excess::comparison(std::string_view suspect) const {
  if (busy_siblings == 0) return {};
  const std::string others = busy_siblings == 1 ? "other busy port" : fmt::format("{} other busy ports", busy_siblings);
  if (affected_siblings == 0) return {fmt::format("not seen on the {}: suspect {}", others, suspect)};
  const std::string some = affected_siblings < busy_siblings ? fmt::format("{} of ", affected_siblings) : "";
  return {fmt::format("also seen on {}the {}: suspect the fabric or a common peer", some, others)};
}

std::optional<Excess> excess(const PortScope& at, Measure measure, double min_events, double min_ratio) {
  Excess found{measure(at.activity)};
  const auto events = static_cast<double>(found.events);
  if (found.events == 0 || events < min_events) return std::nullopt;
  for (const PortRef& sibling : at.siblings()) {
    const EventCount other = measure(*sibling.activity);
    if (other.packets < std::max(1.0, kBusyShare * found.packets)) continue;
    ++found.busy_siblings;
    if (other.ratio() >= kCleanShare * found.ratio()) ++found.affected_siblings;
  }
  const double factor = std::max(1.0, at.thresholds.sibling_factor);
  const bool only_port = found.busy_siblings >= 2 && found.affected_siblings == 0 && events >= min_events * factor;
  return found.ratio() >= min_ratio / (only_port ? factor : 1) ? std::optional(found) : std::nullopt;
}

}  // namespace rdmatop::analysis
