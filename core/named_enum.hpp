#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>

namespace rdmatop {

/// An enum counted from 0 with a function `enum_names(E)` beside it. The names are public: they appear in JSON,
/// metric labels and recordings, so they are never changed.
template <class E>
concept NamedEnum = std::is_enum_v<E> && requires(E value) { enum_names(value); };

template <class... Names>
constexpr auto names(Names... all) {
  return std::array<std::string_view, sizeof...(Names)>{all...};
}

template <NamedEnum E>
inline constexpr auto kEnumNames = enum_names(E{});

template <NamedEnum E>
constexpr std::string_view name_of(E value) {
  return kEnumNames<E>[static_cast<std::size_t>(value)];
}

template <NamedEnum E>
constexpr auto all_of_enum() {
  std::array<E, kEnumNames<E>.size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<E>(i);
  return values;
}

template <NamedEnum E>
constexpr std::optional<E> from_name(std::string_view name) {
  for (E value : all_of_enum<E>()) {
    if (name_of(value) == name) return value;
  }
  return std::nullopt;
}

}  // namespace rdmatop
