#include "analysis/port_tracker.hpp"

#include <algorithm>
#include <utility>

#include "analysis/signals.hpp"

namespace rdmatop::analysis {
namespace {

/// An interface's counts are read apart from its port's state, which may be from just before the link went down.
bool is_up_after(const Port& port, bool has_just_changed) {
  if (!port.netdev || !port.netdev->carrier_up_count) return port.active();
  return port.active() && port.netdev->carrier.value_or(true) && !has_just_changed;
}

}  // namespace

void PortTracker::count_changes(const PortActivity& activity, MonoTime now) {
  const Port& port = *activity.port;
  changes_[CounterDowns].count += activity[Signal::LinkDowns].step;
  if (port.state != PortState::Unknown) {
    if (was_active_ && *was_active_ != port.active()) {
      ++changes_[port.active() ? StateUps : StateDowns].count;
      went_down_at_ = port.active() ? std::nullopt : std::optional(now);
    }
    was_active_ = port.active();
  }
  if (!port.netdev) return;
  const bool same_netdev = std::exchange(netdev_, port.netdev->name) == port.netdev->name;
  const auto follow = [&](ChangeSource source, std::optional<std::uint64_t>& last, std::optional<std::uint64_t> count) {
    if (same_netdev && last && count > last) changes_[source].count += *count - *last;
    last = count;
  };
  follow(CarrierDowns, carrier_downs_, port.netdev->carrier_down_count);
  follow(CarrierUps, carrier_ups_, port.netdev->carrier_up_count);
}

std::uint64_t PortTracker::count_new_outages(const PortActivity& activity) {
  // An Ethernet driver drops the carrier to change a setting, and the port's state follows. The PHY's counter does not.
  const auto is_of_phy = [](const CounterTrend& each) {
    return each.counter->group == CounterGroup::Ethtool && each.match.spec != nullptr &&
           each.match.spec->signal == Signal::LinkDowns;
  };
  const std::uint64_t seen = std::max(changes_[StateDowns].count, changes_[CarrierDowns].count);
  has_phy_counter_ = has_phy_counter_ || (seen > 0 && std::ranges::any_of(activity.counters, is_of_phy));
  // The sources notice one outage at different times, so their totals are compared and not their steps.
  const std::uint64_t total = std::max(changes_[CounterDowns].count, has_phy_counter_ ? 0 : seen);
  const std::uint64_t before = std::exchange(outages_, total);
  return total - std::min(total, before);
}

PortActivity PortTracker::update(const Device& device, const Port& port, MonoTime now, bool in_teardown,
                                 const AnalyzerOptions& options) {
  PortActivity activity{.port = &port, .counters = counters_.update(device, port.counters, now, options.window)};
  derive_signals(activity);
  recovery_events_ += activity.recovery_events.step;
  link_errors_ += activity.link_errors.step;
  activity.recovery_events.since_start = recovery_events_;
  activity.link_errors.since_start = link_errors_;
  const std::uint64_t errors = activity[Signal::CompletionErrors].step;
  if (in_teardown) teardown_failures_ += errors - std::min(errors, activity[Signal::Flushes].step);
  // With the counter's own times, so that both leave the window together.
  const auto counter = std::ranges::find_if(activity.counters, [](const CounterTrend& each) {
    return each.match.spec != nullptr && each.match.spec->signal == Signal::CompletionErrors;
  });
  if (counter != activity.counters.end()) {
    const MonoTime read_at = counter->counter->read_at;
    recent_teardown_failures_.add(read_at == MonoTime{} ? now : read_at, teardown_failures_, options.window);
    activity.failures_in_teardown = recent_teardown_failures_.rise().value_or(0);
  }
  count_changes(activity, now);
  // A VF's link goes down and up as pods take it and give it back.
  if (device.assignable && !device.in_use()) {
    changes_ = {};
    went_down_at_.reset();
    best_rate_.reset();
  }
  activity.link.new_outages = count_new_outages(activity);
  auto bound_before = std::exchange(bound_, {});
  for (const BoundCounters& set : port.bound_counters) {
    CounterTracker& tracker = carry_over(bound_before, bound_, {set.id, set.pid});
    activity.bound.push_back({&set, tracker.update(device, set.counters, now, options.window)});
  }

  LinkHistory& link = activity.link;
  std::uint64_t all_changes = 0;
  for (std::size_t source = 0; source < kChangeSources; ++source) {
    ChangeCount& counted = changes_[source];
    all_changes += counted.count;
    counted.in_window.add(now, counted.count, options.window);
    std::uint64_t& changes = source < StateUps ? link.downs : link.ups;
    changes = std::max(changes, counted.in_window.rise().value_or(0));
    if (source >= StateUps) continue;
    counted.in_flap_window.add(now, counted.count, from_seconds(options.thresholds.flap_seconds));
    link.recent_downs = std::max(link.recent_downs, counted.in_flap_window.rise().value_or(0));
  }
  const bool has_just_changed = std::exchange(all_changes_, all_changes) != all_changes;
  link.came_back = link.downs > 0 && (link.ups > 0 || is_up_after(port, has_just_changed));
  if (went_down_at_) link.down_for = now - *went_down_at_;
  if (port.active()) best_rate_ = std::max(best_rate_, port.rate_bits_per_second);
  link.best_rate_bits_per_second = best_rate_;
  link.steady = slow_errors_.update(
      now, std::max(activity[Signal::SymbolErrors].step, activity[Signal::FecUncorrected].step), all_changes);
  activity.cables = cables_.update(port, all_changes);
  return activity;
}

}  // namespace rdmatop::analysis
