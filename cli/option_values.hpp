#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/named_enum.hpp"
#include "core/result.hpp"
#include "core/text.hpp"
#include "core/time.hpp"

/// From the text of an option to its value. An overload for another type goes in that type's namespace.
namespace rdmatop::cli {

/// An option's value in bytes: 512K, 256M, 2G.
struct ByteSize {
  std::uint64_t bytes = 0;
};

Status parse_value(std::string_view text, std::string& value);
Status parse_value(std::string_view text, double& value);
/// Must be positive.
Status parse_value(std::string_view text, Duration& value);
Status parse_value(std::string_view text, ByteSize& value);

Result<std::int64_t> parse_integer(std::string_view text, std::int64_t least, std::int64_t most);
/// The position of `text` among `choices`, whatever its case.
Result<std::size_t> parse_choice(std::string_view text, const std::vector<std::string>& choices);

/// Must not be negative.
template <std::integral T>
Status parse_value(std::string_view text, T& value) {
  constexpr auto kMax = std::min<std::uint64_t>(std::numeric_limits<T>::max(), INT64_MAX);
  value = static_cast<T>(TRY(parse_integer(text, 0, kMax)));
  return {};
}

template <NamedEnum E>
Status parse_value(std::string_view text, E& value) {
  value = static_cast<E>(TRY(parse_choice(text, {kEnumNames<E>.begin(), kEnumNames<E>.end()})));
  return {};
}

template <class T>
Status parse_value(std::string_view text, std::optional<T>& value) {
  return parse_value(text, value.emplace());
}

/// A list grows by commas and by repeating the option.
template <class T>
Status parse_value(std::string_view text, std::vector<T>& values) {
  for (const std::string_view item : split(text, ',')) TRY(parse_value(trim(item), values.emplace_back()));
  return {};
}

}  // namespace rdmatop::cli
