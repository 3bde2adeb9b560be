#include "analysis/links/cable_tracker.hpp"

#include <algorithm>
#include <utility>

namespace rdmatop::analysis {
namespace {

std::optional<std::uint64_t> gain(std::optional<std::uint64_t> before, std::optional<std::uint64_t> now) {
  return before && now >= before ? std::optional(*now - *before) : std::nullopt;
}

/// An idle link sends bits too, so where the NIC does not count them, its rate gives their number.
double bits_in_window(const CableActivity& activity, const Port& port) {
  if (const auto counted = activity.rise[CableCount::ReceivedBits]; counted > 0U) return static_cast<double>(*counted);
  return static_cast<double>(port.rate_bits_per_second.value_or(0)) * to_seconds(activity.span);
}

CableActivity activity_between(const Cable& before, const Cable& now, const Port& port) {
  CableActivity activity{.span = now.read_at - before.read_at, .rise = rise_between(before.counts, now.counts)};
  const double bits = bits_in_window(activity, port);
  const auto ratio = [&](CableCount kind) {
    const auto errors = activity.rise[kind];
    return errors && bits > 0 ? std::optional(static_cast<double>(*errors) / bits) : std::nullopt;
  };
  activity.raw_ber = ratio(CableCount::RawErrors);
  activity.effective_ber = ratio(CableCount::EffectiveErrors);
  return activity;
}

}  // namespace

CableCounts rise_between(const CableCounts& before, const CableCounts& now) {
  using enum CableCount;
  CableCounts rise;
  for (const CableCount kind : all_of_enum<CableCount>()) rise[kind] = gain(before[kind], now[kind]);
  // After a clearing, a count of errors may be above its old value again. The bits are not.
  if (before[ReceivedBits] && now[ReceivedBits] && !rise[ReceivedBits]) {
    rise[RawErrors] = rise[EffectiveErrors] = std::nullopt;
    return rise;
  }
  if (std::ranges::equal(before.lane_errors, now.lane_errors, std::less_equal{})) {
    for (std::size_t lane = 0; lane < now.lane_errors.size(); ++lane)
      rise.lane_errors.push_back(now.lane_errors[lane] - before.lane_errors[lane]);
  }
  const auto follows = [](const FecBin& a, const FecBin& b) {
    return a.low == b.low && a.high == b.high && a.codewords <= b.codewords;
  };
  if (std::ranges::equal(before.histogram, now.histogram, follows)) {
    rise.histogram = now.histogram;
    for (std::size_t bin = 0; bin < now.histogram.size(); ++bin)
      rise.histogram[bin].codewords -= before.histogram[bin].codewords;
  }
  return rise;
}

std::vector<CableActivity> CableTracker::update(const Port& port, std::uint64_t link_changes) {
  std::vector<CableActivity> activities;
  for (const Cable& cable : port.cables()) {
    Track& track = tracks_[cable.member];
    const bool unbroken = std::exchange(track.link_changes, link_changes) == link_changes;
    if (!unbroken) {
      track.activity = {};
      if (track.last) track.last->link_up = false;
    }
    if (!track.last || track.last->read_at != cable.read_at) {
      const CableActivity earlier = std::exchange(track.activity, {});
      if (track.last && track.last->link_up && cable.link_up && cable.read_at > track.last->read_at) {
        track.activity = activity_between(*track.last, cable, port);
        track.activity.lowest_raw_ber = earlier.lowest_raw_ber;
        if (earlier.raw_ber && earlier.raw_ber <= earlier.lowest_raw_ber.value_or(1))
          track.activity.lowest_raw_ber = earlier.raw_ber;
      }
      track.last = cable;
      track.last->link_up = cable.link_up && unbroken;
    }
    activities.emplace_back(track.activity).cable = &cable;
  }
  return activities;
}

SteadyErrors SlowErrorTracker::update(MonoTime now, std::uint64_t new_errors, std::uint64_t link_changes) {
  // Error counters are read every 10 to 16 s, so the errors of a link's training can show that much later.
  constexpr Duration kOneBurst = 9s, kTraining = 30s, kKept = 1h, kOver = 15min;
  if (std::exchange(link_changes_, link_changes) != link_changes) changed_at_ = now;
  if (changed_at_ && now - *changed_at_ < kTraining) {
    bursts_.clear();
  } else if (new_errors > 0) {
    if (bursts_.empty() || now - bursts_.back().at >= kOneBurst) bursts_.push_back({now});
    bursts_.back().errors += new_errors;
  }
  while (!bursts_.empty() && now - bursts_.front().at > kKept) bursts_.pop_front();
  if (bursts_.empty() || now - bursts_.back().at > kOver) return {};
  SteadyErrors steady{.times = bursts_.size(), .span = now - bursts_.front().at};
  for (const Burst& burst : bursts_) steady.errors += burst.errors;
  return steady;
}

}  // namespace rdmatop::analysis
