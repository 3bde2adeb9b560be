#include "cli/option_values.hpp"

#include <fmt/format.h>

#include "core/units.hpp"

namespace rdmatop::cli {

Status parse_value(std::string_view text, std::string& value) {
  if (text.empty()) return Error{"the value is empty"};
  value = text;
  return {};
}

Status parse_value(std::string_view text, double& value) {
  const auto number = parse_double(text);
  if (!number) return Error{fmt::format("'{}' is not a number", text)};
  value = *number;
  return {};
}

Status parse_value(std::string_view text, Duration& value) {
  value = TRY(parse_duration(text));
  if (value <= 0s) return Error{"the time must be more than zero"};
  return {};
}

Status parse_value(std::string_view text, ByteSize& value) {
  value.bytes = TRY(parse_bytes(text));
  return {};
}

Result<std::int64_t> parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  const bool negative = text.starts_with('-');
  const auto size = parse_unsigned(text.substr(negative ? 1 : 0));
  if (size && *size <= INT64_MAX) {
    const std::int64_t value = static_cast<std::int64_t>(*size) * (negative ? -1 : 1);
    if (value >= least && value <= most) return value;
  }
  if (most == INT64_MAX) return Error{fmt::format("'{}' is not a whole number of {} or more", text, least)};
  return Error{fmt::format("'{}' is not a whole number from {} to {}", text, least, most)};
}

Result<std::size_t> parse_choice(std::string_view text, const std::vector<std::string>& choices) {
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (to_lower(text) == to_lower(choices[i])) return i;
  }
  const auto guess = closest_name(text, choices);
  return Error{
      fmt::format("'{}' is not known", text),
      fmt::format("{}choose from {}", guess ? fmt::format("did you mean {}? Otherwise ", to_lower(*guess)) : "",
                  to_lower(join(choices, ", ")))};
}

}  // namespace rdmatop::cli
