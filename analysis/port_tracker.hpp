#pragma once

#include <map>

#include "analysis/analyzer.hpp"
#include "analysis/counter_tracker.hpp"
#include "analysis/links/cable_tracker.hpp"

namespace rdmatop::analysis {

/// Moves the entry for `key` from `before` to `now`, so that what is left behind is what has gone.
template <class Map>
typename Map::mapped_type& carry_over(Map& before, Map& now, const typename Map::key_type& key) {
  auto node = before.extract(key);
  return node ? now.insert(std::move(node)).position->second : now[key];
}

/// Follows one port: its counters, and its link going down and up.
class PortTracker {
 public:
  PortActivity update(const Device& device, const Port& port, MonoTime now, bool in_teardown,
                      const AnalyzerOptions& options);

 private:
  /// The ways to learn that a link changed. Each misses some changes, and they notice at different times.
  enum ChangeSource : std::size_t { StateDowns, CarrierDowns, CounterDowns, StateUps, CarrierUps, kChangeSources };
  struct ChangeCount {
    std::uint64_t count = 0;
    Series in_window, in_flap_window;
  };

  void count_changes(const PortActivity& activity, MonoTime now);
  std::uint64_t count_new_outages(const PortActivity& activity);

  CounterTracker counters_;
  CableTracker cables_;
  SlowErrorTracker slow_errors_;
  std::map<std::pair<std::uint32_t, std::optional<int>>, CounterTracker> bound_;
  std::array<ChangeCount, kChangeSources> changes_;
  std::optional<bool> was_active_;
  std::optional<MonoTime> went_down_at_;
  std::optional<std::uint64_t> carrier_downs_, carrier_ups_, best_rate_;
  std::uint64_t recovery_events_ = 0, link_errors_ = 0, teardown_failures_ = 0, outages_ = 0, all_changes_ = 0;
  bool has_phy_counter_ = false;
  Series recent_teardown_failures_;
  std::string netdev_;
};

}  // namespace rdmatop::analysis
