#pragma once

#include <optional>
#include <string>

#include "analysis/look_back.hpp"

/// What a live `doctor` makes of the time before it started.
namespace rdmatop::analysis {

inline constexpr Duration kPastDay = 24h;

/// The service's history of the last kPastDay, or since `verified_at` if that is later.
struct PastDay {
  std::string history;  ///< Empty where none is looked for.
  WallTime from;
  std::optional<WallTime> verified_at;
  std::optional<Review> review;
  std::string why_unread;  ///< Without a review.
  bool expected = false;   ///< The history is configured or exists, so a day without it is a gap.
};

/// Adds to a live review the earlier faults that still count: lost links, firmware and PCIe errors, and refusals.
/// Without a history it adds notes on large totals.
void add_past_day(Review& live, const PastDay& past, const Thresholds& thresholds);

}  // namespace rdmatop::analysis
