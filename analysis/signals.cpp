#include "analysis/signals.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace rdmatop::analysis {
namespace {

constexpr std::size_t kGroupCount = kEnumNames<CounterGroup>.size();

/// The counters of one signal in one group, added up. A total or rate that lacks a part is unknown.
struct TrendSum {
  Trend trend;
  bool any = false;

  void add(const Trend& part) {
    if (!std::exchange(any, true)) {
      trend = part;
      return;
    }
    const auto both = [](auto a, auto b) { return a && b ? decltype(a)(*a + *b) : std::nullopt; };
    trend.total = both(trend.total, part.total);
    trend.per_second = both(trend.per_second, part.per_second);
    trend.saturated |= part.saturated;
    if (part.recent) trend.recent = trend.recent.value_or(0) + *part.recent;
    trend.recent_span = std::max(trend.recent_span, part.recent_span);
    trend.moving_span = std::max(trend.moving_span, part.moving_span);
    trend.step += part.step;
  }
};

using GroupSums = std::array<TrendSum, kGroupCount>;

bool is_traffic(Signal signal) { return info_of(signal).kind == SignalKind::Traffic; }

/// Groups count the same events, so one of them speaks for the signal: the first that is still counting. Traffic comes
/// from what is read on every tick, errors from the widest counters.
const TrendSum* best_of_driver(Signal signal, const GroupSums& sums) {
  using enum CounterGroup;
  const TrendSum* best = nullptr;
  for (const CounterGroup group : is_traffic(signal) ? std::array{PortExtended, Hardware, Port, Ethtool}
                                                     : std::array{PortExtended, Hardware, Ethtool, Port}) {
    const TrendSum& sum = sums[static_cast<std::size_t>(group)];
    if (sum.any && (best == nullptr || (best->trend.saturated && !sum.trend.saturated))) best = &sum;
  }
  return best;
}

Trend trend_of_signal(Signal signal, const GroupSums& sums, bool netdev_stands_in) {
  const TrendSum* best = best_of_driver(signal, sums);
  if (best == nullptr) return netdev_stands_in ? sums[static_cast<std::size_t>(CounterGroup::Netdev)].trend : Trend{};
  Trend trend = best->trend;
  if (is_traffic(signal)) return trend;
  // A fault that only another group noticed is a fault all the same.
  for (const TrendSum& sum : sums) {
    if (sum.trend.recent <= trend.recent) continue;
    trend.recent = sum.trend.recent;
    trend.recent_span = sum.trend.recent_span;
  }
  return trend;
}

void add_pause(std::vector<PauseTrend>& pauses, const CounterTrend& counter) {
  const auto share = [](double microseconds_a_second) { return std::min(1.0, microseconds_a_second / 1e6); };
  const Trend& trend = counter.trend;
  PauseTrend pause{.signal = *counter.match.spec->signal, .priority = counter.match.priority, .trend = trend};
  if (trend.per_second) pause.share = share(*trend.per_second);
  if (trend.recent) pause.recent_share = share(static_cast<double>(*trend.recent) / to_seconds(trend.recent_span));

  const auto member = std::ranges::find_if(pauses, [&](const PauseTrend& other) {
    return other.signal == pause.signal && other.priority == pause.priority;
  });
  if (member == pauses.end()) {
    pauses.push_back(pause);
    return;
  }
  TrendSum sum{member->trend, true};
  sum.add(trend);
  member->trend = sum.trend;
  member->share = std::max(member->share, pause.share);
  member->recent_share = std::max(member->recent_share, pause.recent_share);
}

/// The signals that add up to the port's recovery events, with no event counted twice.
std::vector<Signal> recovery_signals(const PortActivity& port) {
  using enum Signal;
  if (retransmits_are_exclusive(port)) return {Retransmits, SequenceNaks, ImpliedNaks, AckTimeouts, RnrNaks};
  const bool causes_known = port[SequenceNaks].total && port[AckTimeouts].total;
  if (causes_known || !port[Retransmits].total) return {SequenceNaks, ImpliedNaks, AckTimeouts, RnrNaks};
  return {Retransmits, RnrNaks};
}

void derive_recovery_events(PortActivity& port) {
  CombinedCount& events = port.recovery_events;
  for (const Signal signal : recovery_signals(port)) {
    const Trend& part = port[signal];
    if (part.per_second) port.retransmits_per_second = port.retransmits_per_second.value_or(0) + *part.per_second;
    if (part.total) events.lifetime = events.lifetime.value_or(0) + *part.total;
    events.step += part.step;
  }
}

void derive_link_errors(PortActivity& port) {
  bool any_known = false;
  const LinkErrorCounts lifetime = count_link_errors([&](Signal signal) {
    any_known |= port[signal].total.has_value();
    return port[signal].total.value_or(0);
  });
  const LinkErrorCounts step = count_link_errors([&](Signal signal) { return port[signal].step; });
  if (any_known)
    port.link_errors = {.lifetime = lifetime.damaged + lifetime.serious, .step = step.damaged + step.serious};
}

}  // namespace

bool retransmits_are_exclusive(const PortActivity& port) {
  return std::ranges::any_of(port.counters, [](const CounterTrend& counter) {
    return counter.match.spec != nullptr && counter.match.spec->exclusive;
  });
}

LinkErrorCounts count_link_errors(const std::function<std::uint64_t(Signal)>& count) {
  using enum Signal;
  // One damaged packet can show in all of these, so take the largest and not the sum.
  const std::uint64_t local = std::max({count(SymbolErrors), count(RxErrors), count(FecUncorrected)});
  return {local, std::max(local, count(BadIcrc)), count(LinkRecoveries) + count(IntegrityErrors)};
}

void derive_signals(PortActivity& port) {
  std::array<GroupSums, kEnumNames<Signal>.size()> sums;
  const auto sums_of = [&](Signal signal) -> GroupSums& { return sums[static_cast<std::size_t>(signal)]; };
  for (const CounterTrend& counter : port.counters) {
    const CounterSpec* spec = counter.match.spec;
    if (spec == nullptr || !spec->signal || !counter.ever_read) continue;
    sums_of(*spec->signal)[static_cast<std::size_t>(spec->group)].add(counter.trend);
    if (spec->signal == Signal::RxPauseTime || spec->signal == Signal::TxPauseTime) add_pause(port.pauses, counter);
  }
  const auto lacks = [&](Signal signal) { return best_of_driver(signal, sums_of(signal)) == nullptr; };
  const bool no_bytes = lacks(Signal::TxBytes) && lacks(Signal::RxBytes);
  for (const Signal signal : all_of_enum<Signal>()) {
    port.signals[static_cast<std::size_t>(signal)] = trend_of_signal(signal, sums_of(signal), no_bytes);
  }
  port.bytes_from_netdev = no_bytes && (port[Signal::TxBytes].total || port[Signal::RxBytes].total);
  derive_recovery_events(port);
  derive_link_errors(port);
}

}  // namespace rdmatop::analysis
