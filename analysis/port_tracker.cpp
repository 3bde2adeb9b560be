#include "analysis/port_tracker.hpp"

#include <algorithm>
#include <utility>

#include "analysis/signals.hpp"

namespace rdmatop::analysis {

void PortTracker::count_changes(const PortActivity& activity, MonoTime now) {
  const Port& port = *activity.port;
  tallies_[CounterDowns].count += activity[Signal::LinkDowns].step;
  if (port.state != PortState::Unknown) {
    if (was_active_ && *was_active_ != port.active()) {
      ++tallies_[port.active() ? StateUps : StateDowns].count;
      went_down_at_ = port.active() ? std::nullopt : std::optional(now);
    }
    was_active_ = port.active();
  }
  if (!port.netdev) return;
  const bool same_netdev = std::exchange(netdev_, port.netdev->name) == port.netdev->name;
  const auto follow = [&](Witness witness, std::optional<std::uint64_t>& last, std::optional<std::uint64_t> count) {
    if (same_netdev && last && count > last) tallies_[witness].count += *count - *last;
    last = count;
  };
  follow(CarrierDowns, carrier_downs_, port.netdev->carrier_down_count);
  follow(CarrierUps, carrier_ups_, port.netdev->carrier_up_count);
}

PortActivity PortTracker::update(const Device& device, const Port& port, MonoTime now, const AnalyzerOptions& options) {
  PortActivity activity{.port = &port, .counters = counters_.update(device, port.counters, now, options.window)};
  derive_signals(activity);
  count_changes(activity, now);
  auto bound_before = std::exchange(bound_, {});
  for (const BoundCounters& set : port.bound_counters) {
    CounterTracker& tracker = carry_over(bound_before, bound_, {set.id, set.pid});
    activity.bound.push_back({&set, tracker.update(device, set.counters, now, options.window)});
  }

  LinkHistory& link = activity.link;
  for (std::size_t witness = 0; witness < kWitnesses; ++witness) {
    LinkTally& tally = tallies_[witness];
    tally.in_window.add(now, tally.count, options.window);
    std::uint64_t& changes = witness < StateUps ? link.downs : link.ups;
    changes = std::max(changes, tally.in_window.rise().value_or(0));
    if (witness >= StateUps) continue;
    tally.of_late.add(now, tally.count, from_seconds(options.thresholds.flap_seconds));
    link.downs_of_late = std::max(link.downs_of_late, tally.of_late.rise().value_or(0));
  }
  if (went_down_at_) link.down_for = now - *went_down_at_;
  if (port.active()) best_rate_ = std::max(best_rate_, port.rate_bits_per_second);
  link.best_rate_bits_per_second = best_rate_;
  return activity;
}

}  // namespace rdmatop::analysis
