#pragma once

#include <optional>
#include <string_view>

#include "collector/recording/reader.hpp"

namespace rdmatop::cli {

/// The value of --since or --until. Exactly one member is set.
struct PastTime {
  std::optional<WallTime> at;
  std::optional<Duration> ago;
};

Status parse_value(std::string_view text, PastTime& value);

/// Durations count back from `now`; without it, from the end of the recording.
/// With `now` and without `since`, the range is `usual_length` long.
Result<collector::TimeRange> range_of(const std::optional<PastTime>& since, const std::optional<PastTime>& until,
                                      std::optional<WallTime> now, std::optional<Duration> usual_length = {});

}  // namespace rdmatop::cli
