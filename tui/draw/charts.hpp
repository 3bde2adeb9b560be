#pragma once

#include <optional>

#include "tui/draw/canvas.hpp"
#include "tui/frame.hpp"

namespace rdmatop::tui {

/// `share` of `width` cells; less than half a cell is a small square. Blank where it is unknown.
Line bar(std::optional<double> share, int width, Tone tone);
/// The last `width` points, the newest on the right, with `top` at full height. Unknown points are gaps.
Line sparkline(const PointSeries& series, Metric metric, double top, int width, Tone tone);
/// "12.4 Mb/s" for "b/s", and "12.4M/s" for "/s".
std::string format_si_with(double value, std::string_view unit);
/// The highest of the last `points`.
std::optional<double> peak_of(const PointSeries& series, Metric metric, std::size_t points);

/// Traffic each way, retransmits and QPs, side by side. Needs kMinGraphRows.
void draw_graphs(Region region, const PointSeries& series, bool bytes);
inline constexpr int kMinGraphRows = 4;

}  // namespace rdmatop::tui
