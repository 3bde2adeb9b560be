#pragma once

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "collector/recording/fields.hpp"

/// Any recorded value to JSON and back, by the tables in fields.hpp. What is unknown or empty is left out, and a key
/// that is missing or not understood leaves the default, so old readers and new files get along.
namespace rdmatop::collector::codec {

using Json = nlohmann::json;

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
Json encode(const T& value);
/// Throws a std::exception where the JSON has the wrong shape.
template <class T>
void decode(const Json& json, T& value);

template <class T>
bool is_left_out(const T& value) {
  if constexpr (kIs<T, std::optional> || kIs<T, std::shared_ptr>) {
    return !value;
  } else if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else if constexpr (std::is_same_v<T, ReadProblem>) {
    return value == ReadProblem::None;
  } else {
    return false;
  }
}

/// fields() serves both directions, so it takes a mutable value even to read it.
template <class T, class Visit>
void for_each_field(const T& value, Visit visit) {
  fields(visit, const_cast<T&>(value));
}

template <class T>
Json encode(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || kIs<T, std::map>) {
    return value;
  } else if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<T, Gid>) {
    return value.text();
  } else if constexpr (std::is_same_v<T, Duration>) {
    return value.count();
  } else if constexpr (kIs<T, std::chrono::time_point>) {
    return value.time_since_epoch().count();
  } else if constexpr (kIs<T, std::optional> || kIs<T, std::shared_ptr>) {
    return value ? encode(*value) : Json();
  } else if constexpr (kIs<T, std::vector>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(encode(item));
    return array;
  } else {
    Json object = Json::object();
    for_each_field(value, [&](std::string_view key, const auto& member) {
      if (!is_left_out(member)) object[std::string(key)] = encode(member);
    });
    return object;
  }
}

/// Tools that pass JSON through doubles rewrite large integers as such.
inline std::uint64_t decode_unsigned(const Json& json, std::uint64_t most) {
  if (json.is_number_unsigned() && json.get<std::uint64_t>() <= most) return json.get<std::uint64_t>();
  const double number = json.is_number_float() ? json.get<double>() : -1;
  if (!(number >= 0 && number <= static_cast<double>(most))) throw std::out_of_range("a number is out of range");
  return number >= static_cast<double>(most) ? most : static_cast<std::uint64_t>(number);
}

template <class T>
void decode(const Json& json, T& value) {
  // So that sums and differences of times cannot overflow.
  constexpr std::uint64_t kLatestNanosecond = std::uint64_t{1} << 62;
  if (json.is_null()) return;
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    value = static_cast<T>(decode_unsigned(json, std::numeric_limits<T>::max()));
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    json.get_to(value);
  } else if constexpr (NamedEnum<T>) {
    value = from_name<T>(json.get_ref<const std::string&>()).value_or(T{});
  } else if constexpr (std::is_same_v<T, Gid>) {
    value = Gid::parse(json.get_ref<const std::string&>()).value_or(Gid{});
  } else if constexpr (std::is_same_v<T, Duration> || kIs<T, std::chrono::time_point>) {
    value = T(Duration(decode_unsigned(json, kLatestNanosecond)));
  } else if constexpr (kIs<T, std::optional>) {
    decode(json, value.emplace());
  } else if constexpr (kIs<T, std::shared_ptr>) {
    auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
    decode(json, *made);
    value = std::move(made);
  } else if constexpr (kIs<T, std::vector>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else if constexpr (kIs<T, std::map>) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) decode(item, value[key]);
  } else {
    const auto& object = json.get_ref<const Json::object_t&>();
    auto read = [&](std::string_view key, auto& member) {
      if (const auto found = object.find(std::string(key)); found != object.end()) decode(found->second, member);
    };
    fields(read, value);
  }
}

}  // namespace rdmatop::collector::codec
