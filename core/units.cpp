#include "core/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <initializer_list>

#include "core/text.hpp"

namespace rdmatop {
namespace {

struct Unit {
  std::string_view suffix;
  double size;
};

std::string three_digits(double value) {
  const double size = std::abs(value);
  if (size >= 99.95 || value == std::round(value)) return fmt::format("{:.0f}", value);
  return size >= 9.995 ? fmt::format("{:.1f}", value) : fmt::format("{:.2f}", value);
}

std::string scaled(double value, double step, std::initializer_list<std::string_view> suffixes) {
  const auto* suffix = suffixes.begin();
  for (; std::abs(value) >= 999.5 && suffix + 1 != suffixes.end(); ++suffix) value /= step;
  return three_digits(value).append(*suffix);
}

std::string calendar(WallTime time, const char* pattern, std::tm* (*convert)(const std::time_t*, std::tm*)) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  convert(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &parts)};
}

/// The sum of terms such as "1h30m".
std::optional<double> parse_quantity(std::string_view text, std::initializer_list<Unit> units) {
  constexpr std::string_view kNumeric = "0123456789.";
  double sum = 0;
  text = trim(text);
  if (text.empty()) return std::nullopt;
  for (bool first = true; !text.empty(); first = false) {
    const std::string_view digits = text.substr(0, text.find_first_not_of(kNumeric));
    text.remove_prefix(digits.size());
    const std::string_view suffix = text.substr(0, text.find_first_of(kNumeric));
    text.remove_prefix(suffix.size());
    const auto number = parse_double(digits);
    const auto* unit = std::find_if(units.begin(), units.end(), [&](Unit u) { return u.suffix == trim(suffix); });
    if (!number || unit == units.end() || (!first && unit->suffix.empty())) return std::nullopt;
    sum += *number * unit->size;
  }
  return sum;
}

}  // namespace

std::string format_count(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", format_count(count), noun)
                        : fmt::format("{} {}", format_count(count), plural);
}

std::string format_si(double value) { return scaled(value, 1000, {"", "k", "M", "G", "T", "P", "E"}); }

std::string format_bytes(std::uint64_t bytes) {
  return scaled(static_cast<double>(bytes), 1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"});
}

std::string format_bit_rate(double bits_per_second) {
  return scaled(bits_per_second, 1000, {" b/s", " kb/s", " Mb/s", " Gb/s", " Tb/s"});
}

std::string format_percent(double share) {
  const double percent = share * 100;
  if (percent > 0 && percent < 0.005) return "<0.01%";
  if (percent == 0 || percent >= 9.95) return fmt::format("{:.0f}%", percent);
  return percent >= 0.995 ? fmt::format("{:.1f}%", percent) : fmt::format("{:.2f}%", percent);
}

std::string format_duration(Duration duration) {
  const double seconds = to_seconds(duration);
  if (seconds == 0) return "0 s";
  if (std::abs(seconds) < 0.9995) return scaled(seconds * 1e9, 1000, {" ns", " us", " ms"});
  if (seconds < 59.5) {
    const double shown = seconds < 10 ? std::round(seconds * 10) / 10 : std::round(seconds);
    return fmt::format("{:g} s", shown);
  }
  const auto whole = std::llround(seconds);
  const auto pair = [](long long large, std::string_view unit, long long small, std::string_view small_unit) {
    return small == 0 ? fmt::format("{} {}", large, unit) : fmt::format("{} {} {} {}", large, unit, small, small_unit);
  };
  if (whole < 3600) return pair(whole / 60, "min", whole % 60, "s");
  if (whole < 86400) return pair(whole / 3600, "h", whole / 60 % 60, "min");
  return pair(whole / 86400, "d", whole / 3600 % 24, "h");
}

std::string format_clock(WallTime time) { return calendar(time, "%H:%M:%S", localtime_r); }

std::string format_date_time(WallTime time) { return calendar(time, "%Y-%m-%d %H:%M:%S %Z", localtime_r); }

std::string format_iso_time(WallTime time) {
  const auto milliseconds = std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count();
  return fmt::format("{}.{:03}Z", calendar(time, "%Y-%m-%dT%H:%M:%S", gmtime_r), (milliseconds % 1000 + 1000) % 1000);
}

Result<Duration> parse_duration(std::string_view text) {
  constexpr double kTenYears = 10 * 365 * 86400.0;
  const auto seconds =
      parse_quantity(text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}});
  if (!seconds || *seconds > kTenYears) {
    return Error{fmt::format("'{}' is not a duration", text), "give seconds, or a unit: 500ms, 30m, 2h, 1d"};
  }
  return Duration(std::llround(*seconds * 1e9));
}

Result<std::uint64_t> parse_bit_rate(std::string_view text) {
  constexpr double kFastest = 1e14;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit = to_lower(trim(text.substr(digits)));
  const std::size_t prefix = unit.empty() ? 1 : std::string_view("mgt").find(unit.front());
  const std::string rest = unit.empty() ? "" : unit.substr(1);
  if (prefix != std::string_view::npos &&
      (rest.empty() || rest == "b" || rest == "bps" || rest == "b/s" || rest == "b/sec" || rest == "bit/s")) {
    const double bits = parse_double(text.substr(0, digits)).value_or(0) * std::pow(1e3, 2 + prefix);
    if (bits >= 1e6 && bits < kFastest) return static_cast<std::uint64_t>(std::llround(bits));
  }
  return Error{fmt::format("'{}' is not a link rate", text), "write it as 400G"};
}

Result<std::uint64_t> parse_bytes(std::string_view text) {
  std::string lower = to_lower(trim(text));
  if (lower.ends_with("b")) lower.resize(lower.size() - (lower.ends_with("ib") ? 2 : 1));
  const auto bytes = parse_quantity(lower, {{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}});
  if (!bytes || *bytes > 0x1p60) {
    return Error{fmt::format("'{}' is not a size", text), "give bytes, or a unit: 512K, 256M, 2G"};
  }
  return static_cast<std::uint64_t>(*bytes);
}

}  // namespace rdmatop
