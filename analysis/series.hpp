#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/time.hpp"

namespace rdmatop::analysis {

/// A number's recent past, in bounded memory: the points of a long window are thinned out.
class Series {
 public:
  /// Keeps the last reading from before `window` too, and at least `min_points`, so slow readings still compare.
  void add(MonoTime at, std::uint64_t value, Duration window, std::size_t min_points = 2);

  Duration span() const { return points_.empty() ? Duration{} : points_.back().at - points_.front().at; }
  /// The part of span() in which the value rose.
  Duration rising_span() const;
  /// From the first point to the last; 0 for a fall. Unknown before the second point.
  std::optional<std::uint64_t> rise() const;
  /// The rise a second, if it is spread over all of `parts` equal parts of the time, as a burst is not.
  std::optional<double> steady_rate(std::size_t parts) const;

 private:
  struct Point {
    MonoTime at;
    std::uint64_t value = 0;
  };
  std::vector<Point> points_;
};

/// Tells a leak from a start-up: fast growth shows within the rules' window, slow growth over minutes.
class Growth {
 public:
  void add(MonoTime at, std::uint64_t value, Duration window);
  /// Units a second; 0 unless it has steadily gained at least `min_gain`. Unknown before the second reading.
  std::optional<double> per_second(Duration window, double min_gain) const;
  /// The longest time over which it is known to have grown steadily.
  Duration steady_for() const;

 private:
  Series fast_, slow_;
};

/// The highest value of the last five to six minutes.
class RecentPeak {
 public:
  std::uint64_t add(MonoTime at, std::uint64_t value);

 private:
  struct Minute {
    MonoTime start;
    std::uint64_t peak = 0;
  };
  std::vector<Minute> minutes_;
};

}  // namespace rdmatop::analysis
