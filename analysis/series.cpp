#include "analysis/series.hpp"

#include <algorithm>

namespace rdmatop::analysis {
namespace {

constexpr int kPointsInWindow = 32;
constexpr std::size_t kFastParts = 3, kSlowParts = 5;
constexpr Duration kSlowWindow = 15min, kSlowMinSpan = 5min, kPeakWindow = 6min;
/// Our choice: a part of the window with less than this share of the mean rate is a pause.
constexpr double kFairShare = 0.25;
/// Growth that has lasted for less of the window than this may be a start-up.
constexpr double kMinShareOfWindow = 0.55;

}  // namespace

void Series::add(MonoTime at, std::uint64_t value, Duration window, std::size_t min_points) {
  if (!points_.empty() && at <= points_.back().at) return;
  const std::size_t size = points_.size();
  if (size >= 2 && points_[size - 1].at - points_[size - 2].at < window / kPointsInWindow) points_.pop_back();
  points_.push_back({at, value});
  while (points_.size() > min_points && at - points_[1].at >= window) points_.erase(points_.begin());
}

Duration Series::rising_span() const {
  Duration sum{};
  for (std::size_t i = 1; i < points_.size(); ++i) {
    if (points_[i].value > points_[i - 1].value) sum += points_[i].at - points_[i - 1].at;
  }
  return sum;
}

std::optional<std::uint64_t> Series::rise() const {
  if (points_.size() < 2) return std::nullopt;
  return points_.back().value - std::min(points_.back().value, points_.front().value);
}

std::optional<double> Series::steady_rate(std::size_t parts) const {
  if (points_.size() <= parts || rise() == 0U) return std::nullopt;
  const auto rate = [](const Point& from, const Point& to) {
    return (static_cast<double>(to.value) - static_cast<double>(from.value)) / to_seconds(to.at - from.at);
  };
  const double mean = rate(points_.front(), points_.back());
  // Rounding up makes the last stretch the shortest, so growth that has just ended shows soonest.
  const auto edge = [&](std::size_t part) { return points_[(part * (points_.size() - 1) + parts - 1) / parts]; };
  for (std::size_t part = 0; part < parts; ++part) {
    if (rate(edge(part), edge(part + 1)) < kFairShare * mean) return std::nullopt;
  }
  return mean;
}

void Growth::add(MonoTime at, std::uint64_t value, Duration window) {
  fast_.add(at, value, window, kFastParts + 1);
  slow_.add(at, value, kSlowWindow, kSlowParts + 1);
}

std::optional<double> Growth::per_second(Duration window, double min_gain) const {
  if (!fast_.rise()) return std::nullopt;
  const auto gained = [&](const Series& series) { return static_cast<double>(*series.rise()) >= min_gain; };
  if (fast_.span() >= window * kMinShareOfWindow && gained(fast_)) {
    if (const auto rate = fast_.steady_rate(kFastParts)) return rate;
  }
  return slow_.span() >= kSlowMinSpan && gained(slow_) ? slow_.steady_rate(kSlowParts).value_or(0) : 0;
}

Duration Growth::steady_for() const {
  return std::max(fast_.steady_rate(kFastParts) ? fast_.span() : Duration{},
                  slow_.steady_rate(kSlowParts) ? slow_.span() : Duration{});
}

std::uint64_t RecentPeak::add(MonoTime at, std::uint64_t value) {
  std::erase_if(minutes_, [&](const Minute& minute) { return at - minute.start >= kPeakWindow; });
  if (minutes_.empty() || at - minutes_.back().start >= 1min) minutes_.push_back({.start = at});
  minutes_.back().peak = std::max(minutes_.back().peak, value);
  return std::ranges::max(minutes_, {}, &Minute::peak).peak;
}

}  // namespace rdmatop::analysis
