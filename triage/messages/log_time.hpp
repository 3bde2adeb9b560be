#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/result.hpp"
#include "core/time.hpp"

namespace rdmatop::triage {

/// A time as a log wrote it, which may lack the zone and the year.
struct LogTime {
  std::int64_t milliseconds = 0;  ///< Since 1970, taking a missing zone as UTC and a missing year as 2000.
  bool has_zone = false;
  bool has_year = false;

  /// In the local zone if it has none, and in the year that puts it nearest to `near` if it has none.
  WallTime resolve(WallTime near) const;
  /// False if only one of the two has a zone, or a year.
  bool surely_before(const LogTime& other) const {
    return has_zone == other.has_zone && has_year == other.has_year && milliseconds < other.milliseconds;
  }
};

struct TimeParts {
  std::string_view year;   ///< May be empty.
  std::string_view month;  ///< "03" or "Mar".
  std::string_view day;
  std::string_view clock;  ///< "02:14:07.250"; the seconds may be missing.
  std::string_view zone;   ///< "Z", "UTC", "+0800", "-07:00", or empty.
};

/// Both give nothing for a time that does not exist or lies outside 1990 to 2200.
std::optional<LogTime> make_log_time(const TimeParts& parts);
std::optional<LogTime> log_time_of_epoch(std::string_view seconds);

/// A time that a user typed: "2026-03-01 02:14", with seconds and a zone if wanted, or Unix seconds.
Result<WallTime> parse_wall_time(std::string_view text);

}  // namespace rdmatop::triage
