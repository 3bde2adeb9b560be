#pragma once

#include <string>
#include <vector>

#include "analysis/assessment.hpp"
#include "analysis/series.hpp"

namespace rdmatop::analysis {

/// Follows the counters of one port, or of one device, through wraps, resets and missed readings.
class CounterTracker {
 public:
  /// `now` stands in for the time of a reading that has none.
  std::vector<CounterTrend> update(const Device& device, const std::vector<Counter>& counters, MonoTime now,
                                   Duration window);

 private:
  struct Track {
    CounterGroup group = CounterGroup::Hardware;
    std::string name, member;
    CounterMatch match;
    std::optional<std::uint64_t> raw;  ///< The last value read, at `read_at`.
    MonoTime read_at;
    std::uint64_t extended = 0;  ///< `raw` with the wraps since the last reset.
    std::uint64_t counted = 0;   ///< All the increases seen. A reset adds nothing and takes nothing away.
    std::optional<double> raw_per_second;
    Series recent;

    bool is(const Counter& counter) const;
    bool cannot_wrap() const;
    std::optional<std::uint64_t> increase_to(std::uint64_t value, double seconds, bool neighbours_reset) const;
    /// Returns the increase.
    std::uint64_t read(std::uint64_t value, MonoTime at, bool neighbours_reset, Duration window);
    Trend trend(std::uint64_t step, bool stale) const;
  };

  void align(const Device& device, const std::vector<Counter>& counters);

  std::string driver_;
  std::vector<Track> tracks_;  ///< In the order of the counters, followed by those that have dropped out.
};

}  // namespace rdmatop::analysis
