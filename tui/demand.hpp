#pragma once

#include "core/source.hpp"
#include "tui/model.hpp"

namespace rdmatop::tui {

/// QP queries a second for each device; on mlx5 each is a firmware command.
/// The slow sweep runs on every screen, so that QPs in the error state are found with no key pressed.
inline constexpr unsigned kDefaultSlowSweep = 50;
/// While the QP screen is open and its list is behind.
inline constexpr unsigned kFastSweep = 1000;
/// While the Links screen is open.
inline constexpr Duration kWatchedCablePeriod = 10s;

/// What the first screen needs. With a `slow_sweep` of 0, QPs are not listed.
Demand opening_demand(Duration interval, unsigned slow_sweep);
/// What the rows that were last drawn need.
Demand demand_of(const Model& model, unsigned slow_sweep);

}  // namespace rdmatop::tui
