#include "tui/draw/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/units.hpp"

namespace rdmatop::tui {
namespace {

constexpr int kEighths = 8;
constexpr int kScaleWidth = 5;
/// A graph starts out this many samples wide, and grows to kUsualPoints, or to one sample a column.
constexpr int kMinPoints = 20;
constexpr int kUsualPoints = 60;

struct Plot {
  std::string title;
  Metric metric;
  Tone tone;
  std::string unit;
  double factor = 1;

  std::string amount(double value) const {
    if (metric == Metric::Qps) return format_count(static_cast<std::uint64_t>(value));
    return format_si_with(value * factor, unit);
  }
};

Span block(int eighths, Tone tone) {
  Span span{"", tone};
  append_utf8(span.text, eighths <= 0 ? U' ' : U'▁' + std::min(eighths, kEighths) - 1);
  return span;
}

std::optional<float> point_at(const PointSeries& series, Metric metric, int x, int width) {
  const auto back = static_cast<std::size_t>(width - x);
  return back <= series.size() ? series[series.size() - back][metric] : std::nullopt;
}

/// The next round number above `peak`.
double scale_for(double peak) {
  const double decade = std::pow(10, std::floor(std::log10(std::max(peak, 1.0))));
  for (const double step : {2.0, 3.0, 4.0, 6.0, 8.0}) {
    if (peak < step * decade) return step * decade;
  }
  return 10 * decade;
}

/// Spreads the last `points` over the width. Where several share a column it shows the highest, so no spike is lost.
void draw_columns(Region area, const PointSeries& series, const Plot& plot, int points, double top) {
  for (int x = 0; x < area.width(); ++x) {
    const int first = x * points / area.width();
    std::optional<float> value;
    for (int i = first; i == first || i < (x + 1) * points / area.width(); ++i) {
      if (const auto point = point_at(series, plot.metric, i, points)) value = std::max(value.value_or(0), *point);
    }
    if (!value) continue;
    const int eighths = std::max(1, static_cast<int>(std::lround(*value / top * kEighths * area.height())));
    for (int level = 0; level * kEighths < eighths; ++level) {
      area.put(x, area.height() - 1 - level, {block(eighths - level * kEighths, *value > 0 ? plot.tone : Tone::Dim)});
    }
  }
}

void draw_graph(Region region, const PointSeries& series, const Plot& plot) {
  const std::optional<float> now = point_at(series, plot.metric, 0, 1);
  region.print({{plot.title + " "}, now ? Span{plot.amount(*now), Tone::Strong} : Span{"-", Tone::Dim}});
  Region axis = region.take_bottom(1);
  const Region scale = region.take_left(kScaleWidth);
  const int points = std::clamp(static_cast<int>(series.size()), kMinPoints, std::max(region.width(), kUsualPoints));
  const double peak = peak_of(series, plot.metric, points).value_or(0);
  const double top = scale_for(peak * plot.factor);
  for (int y = 0; y < scale.height(); ++y) scale.put_right(y, {{"│", Tone::Dim}});
  if (peak > 0) scale.put_right(0, {{format_si(top) + "┤", Tone::Dim}});
  draw_columns(region, series, plot, points, top / plot.factor);
  axis.take_left(kScaleWidth).put_right(0, {{"└", Tone::Dim}});
  axis.fill(U'─', Tone::Dim);
  const int known = std::min(points, static_cast<int>(series.size()));
  if (known < 2) return;
  const Duration step = (series.back().at - series[series.size() - known].at) / (known - 1);
  axis.put(0, 0, {{fmt::format(" {} ago ", format_duration(step * points)), Tone::Dim}});
  if (axis.width() > 18) axis.put_right(0, {{" now", Tone::Dim}});
}

Plot traffic_plot(const PointSeries& series, std::string title, Metric data, Metric packets, Tone tone, bool bytes) {
  const bool packets_only = !peak_of(series, data, series.size()) && peak_of(series, packets, series.size());
  if (packets_only) return {std::move(title), packets, tone, "pkt/s"};
  return {std::move(title), data, tone, bytes ? "B/s" : "b/s", bytes ? 1.0 : 8.0};
}

}  // namespace

Line bar(std::optional<double> share, int width, Tone tone) {
  if (!share) return {};
  const int lit = static_cast<int>(std::lround(std::clamp(*share, 0.0, 1.0) * width));
  Line line(lit, {"■", tone});
  if (lit == 0 && *share > 0) line.push_back({"▪", tone});
  line.resize(width, {"·", Tone::Dim});
  return line;
}

Line sparkline(const PointSeries& series, Metric metric, double top, int width, Tone tone) {
  // From 2 to 7 eighths: any traffic shows above none, and a row does not run into the one above.
  constexpr double kSteps = 5;
  Line line;
  for (int x = 0; x < width; ++x) {
    const std::optional<float> value = point_at(series, metric, x, width);
    if (value.value_or(0) > 0) {
      line.push_back(block(2 + static_cast<int>(std::lround(std::min(*value / top, 1.0) * kSteps)), tone));
    } else {
      line.push_back(block(value ? 1 : 0, Tone::Dim));
    }
  }
  return line;
}

std::string format_si_with(double value, std::string_view unit) {
  std::string text = format_si(value);
  if (!unit.starts_with('/')) text.insert(text.find_last_of("0123456789") + 1, " ");
  return text.append(unit);
}

std::optional<double> peak_of(const PointSeries& series, Metric metric, std::size_t points) {
  std::optional<float> peak;
  for (std::size_t i = series.size() - std::min(points, series.size()); i < series.size(); ++i) {
    if (const auto value = series[i][metric]) peak = std::max(peak.value_or(0), *value);
  }
  return peak;
}

void draw_graphs(Region region, const PointSeries& series, bool bytes) {
  const std::array plots{
      traffic_plot(series, "Transmit", Metric::TxBytes, Metric::TxPackets, Tone::Transmit, bytes),
      traffic_plot(series, "Receive", Metric::RxBytes, Metric::RxPackets, Tone::Receive, bytes),
      Plot{"Retransmits", Metric::Retransmits, Tone::Warning, "/s"},
      Plot{"QPs", Metric::Qps, Tone::Accent},
  };
  const int rows = region.height() >= 16 ? 2 : 1;
  const int across = static_cast<int>(plots.size()) / rows;
  const int gap = region.width() >= 100 ? 2 : 1;
  const int height = region.height() / rows;
  for (int row = 0; row < rows; ++row) {
    Region strip = region.take_top(height);
    for (int i = 0; i < across; ++i) {
      draw_graph(strip.take_left((strip.width() + gap) / (across - i) - gap), series, plots[row * across + i]);
      strip.take_left(gap);
    }
  }
}

}  // namespace rdmatop::tui
