#include "cli/past_time.hpp"

#include <fmt/format.h>

#include "cli/option_values.hpp"
#include "core/units.hpp"
#include "triage/messages/log_time.hpp"

namespace rdmatop::cli {

Status parse_value(std::string_view text, PastTime& value) {
  // The time goes first, since Unix seconds would also pass as a duration.
  value = {.at = triage::parse_wall_time(text).optional()};
  if (value.at) return {};
  if (parse_duration(text)) return parse_value(text, value.ago);
  return Error{
      fmt::format("'{}' is neither a duration nor a time", text),
      "write it as 30m, as \"2026-03-01 02:14:07\" in local time, as 2026-03-01T02:14:07Z, or as Unix seconds"};
}

Result<collector::TimeRange> range_of(const std::optional<PastTime>& since, const std::optional<PastTime>& until,
                                      std::optional<WallTime> now, std::optional<Duration> usual_length) {
  const auto resolved = [&](const std::optional<PastTime>& time) {
    return time && time->ago && now ? PastTime{.at = *now - *time->ago} : time.value_or(PastTime{});
  };
  PastTime from = resolved(since);
  const PastTime to = resolved(until);
  if (!since && now && usual_length) from.at = to.at.value_or(*now) - *usual_length;
  if ((from.at && to.at && *to.at <= *from.at) || (from.ago && to.ago && *to.ago >= *from.ago))
    return Error{"--until is not after --since", "--since is the earlier time, as in --since 1h --until 30m"};
  return collector::TimeRange{from.at, to.at, from.ago, to.ago};
}

}  // namespace rdmatop::cli
