#include "triage/messages/log_time.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ctime>

#include "triage/messages/pattern.hpp"

namespace rdmatop::triage {
namespace {

namespace chrono = std::chrono;

constexpr int kLeapYear = 2000;
constexpr int kFirstYear = 1990;
constexpr int kLastYear = 2200;

/// Takes the leading digits, and the separator after them, off `text`.
std::int64_t take_number(std::string_view& text) {
  std::int64_t value = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  text.remove_prefix(std::min(text.size(), static_cast<std::size_t>(end - text.data()) + 1));
  return value;
}

int number_in(std::string_view text) { return static_cast<int>(take_number(text)); }

int fraction_as_milliseconds(std::string_view digits) {
  int value = 0;
  for (std::size_t i = 0; i < 3; ++i) value = value * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  return value;
}

int month_number(std::string_view month) {
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  if (month.size() != 3) return number_in(month);
  const std::size_t at = kMonths.find(month);
  return at == std::string_view::npos ? 0 : static_cast<int>(at / 3) + 1;
}

chrono::minutes zone_offset(std::string_view zone) {
  if (zone.size() < 5) return {};
  const chrono::minutes offset(number_in(zone.substr(1, 2)) * 60 + number_in(zone.substr(zone.size() - 2)));
  return zone[0] == '-' ? -offset : offset;
}

std::tm utc_calendar(std::int64_t seconds) {
  const std::time_t time = seconds;
  std::tm calendar{};
  ::gmtime_r(&time, &calendar);
  return calendar;
}

}  // namespace

WallTime LogTime::resolve(WallTime near) const {
  const auto in_year = [this](std::optional<int> year) {
    std::tm calendar = utc_calendar(milliseconds / 1000);
    calendar.tm_year = year.value_or(calendar.tm_year);
    calendar.tm_isdst = -1;
    const chrono::seconds seconds(has_zone ? ::timegm(&calendar) : std::mktime(&calendar));
    return WallTime(seconds + chrono::milliseconds(milliseconds % 1000));
  };
  if (has_year) return in_year(std::nullopt);
  const int year = utc_calendar(static_cast<std::int64_t>(to_unix_seconds(near))).tm_year;
  const WallTime guess = in_year(year);
  constexpr auto kHalfYear = 24h * 183;
  if (chrono::abs(guess - near) <= kHalfYear) return guess;
  return in_year(guess > near ? year - 1 : year + 1);
}

std::optional<LogTime> make_log_time(const TimeParts& parts) {
  const int year = parts.year.empty() ? kLeapYear : number_in(parts.year);
  const chrono::year_month_day date{chrono::year(year), chrono::month(static_cast<unsigned>(month_number(parts.month))),
                                    chrono::day(static_cast<unsigned>(number_in(parts.day)))};
  std::string_view clock = parts.clock;
  const chrono::hours hours(take_number(clock));
  const chrono::minutes minutes(take_number(clock));
  const chrono::seconds seconds(take_number(clock));
  if (!date.ok() || year < kFirstYear || year > kLastYear || hours > 23h || minutes > 59min || seconds > 60s) return {};
  const auto time = chrono::sys_days(date) + hours + minutes + seconds - zone_offset(parts.zone);
  return LogTime{time.time_since_epoch().count() * 1000 + fraction_as_milliseconds(clock), !parts.zone.empty(),
                 !parts.year.empty()};
}

std::optional<LogTime> log_time_of_epoch(std::string_view seconds) {
  constexpr std::int64_t kYearSeconds = 31'556'952;
  const std::int64_t whole = take_number(seconds);
  if (whole < (kFirstYear - 1970) * kYearSeconds || whole > (kLastYear - 1970) * kYearSeconds) return {};
  return LogTime{whole * 1000 + fraction_as_milliseconds(seconds), true, true};
}

Result<WallTime> parse_wall_time(std::string_view text) {
  static const Pattern typed(
      R"(({year}-{month}-{day}[T ]{clock:\d\d?:\d\d(:\d\d(\.\d+)?)?} ?{zone}?|@?{epoch:\d{9,10}(\.\d+)?})$)");
  Layout layout;
  if (typed.match(text, layout)) {
    if (const auto time = Fields{text, layout}.time()) return time->resolve(wall_now());
  }
  return Error{fmt::format("\"{}\" is not a time", text),
               "write it as \"2026-03-01 02:14:07\" in local time, as 2026-03-01T02:14:07Z, or as Unix seconds"};
}

}  // namespace rdmatop::triage
