#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "collector/recording/fields.hpp"

/// Any recorded value to JSON and back, by the tables in fields.hpp. What is unknown or empty is left out, a missing
/// key leaves the default, and an unknown key is ignored, so that an old reader can open a new file.
namespace rdmatop::collector::codec {

using Json = nlohmann::json;

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

/// Names and GIDs that this version cannot read. A later release may have added them.
using UnknownNames = std::set<std::string>;

/// An unknown name becomes its enum's Unknown. Where the enum has none, this returns false, and the nearest list or
/// optional around the value leaves it out. Throws a std::exception where the JSON has the wrong shape.
template <class T>
[[nodiscard]] bool decode(const Json& json, T& value, UnknownNames& unknown);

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

/// Writes keys in the order of the tables, which the history's differences rely on.
struct Encoder {
  std::string text;
  std::span<const std::uint64_t> qp_lists;  ///< The number for each QpTable that is still to come.

  template <class T>
  void add(const T& value) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      text += fmt::format_int(value).c_str();
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || kIs<T, std::map>) {
      text += Json(value).dump(-1, ' ', false, Json::error_handler_t::replace);
    } else if constexpr (NamedEnum<T>) {
      text.append("\"").append(name_of(value)).append("\"");
    } else if constexpr (std::is_same_v<T, Gid>) {
      add(value.text());
    } else if constexpr (std::is_same_v<T, Duration>) {
      add(value.count());
    } else if constexpr (kIs<T, std::chrono::time_point>) {
      add(value.time_since_epoch());
    } else if constexpr (kIs<T, std::optional> || kIs<T, std::shared_ptr>) {
      if (value) add(*value);
      if (!value) text += "null";
    } else if constexpr (kIs<T, std::vector> || kIs<T, std::set>) {
      text += '[';
      for (const auto& item : value) add_after_comma(item);
      text += ']';
    } else {
      text += '{';
      for_each_field(value, [&](std::string_view key, const auto& member) { add_member(key, member); });
      if (std::is_same_v<T, QpTable> && !qp_lists.empty()) {
        add_member("list", qp_lists.front());
        qp_lists = qp_lists.subspan(1);
      }
      text += '}';
    }
  }

  template <class T>
  void add_after_comma(const T& item) {
    if (text.back() != '[') text += ',';
    add(item);
  }

  template <class T>
  void add_member(std::string_view key, const T& member) {
    if (is_left_out(member)) return;
    text.append(text.back() == '{' ? "\"" : ",\"").append(key).append("\":");
    add(member);
  }
};

/// So that sums and differences of times cannot overflow.
inline constexpr std::uint64_t kLatestNanosecond = std::uint64_t{1} << 62;

/// Tools that pass JSON through doubles rewrite large integers as such.
inline std::uint64_t decode_unsigned(const Json& json, std::uint64_t most) {
  if (json.is_number_unsigned() && json.get<std::uint64_t>() <= most) return json.get<std::uint64_t>();
  const double number = json.is_number_float() ? json.get<double>() : -1;
  if (!(number >= 0 && number <= static_cast<double>(most))) throw std::out_of_range("a number is out of range");
  return number >= static_cast<double>(most) ? most : static_cast<std::uint64_t>(number);
}

template <class T>
bool decode_name(const std::string& name, T& value, UnknownNames& unknown) {
  std::optional<T> known;
  if constexpr (NamedEnum<T>) {
    known = from_name<T>(name);
  } else {
    known = T::parse(name);
  }
  if (!known) unknown.insert(name);
  if constexpr (requires { T::Unknown; }) known = known.value_or(T::Unknown);
  if (known) value = *known;
  return known.has_value();
}

template <class List>
bool decode_list(const Json& json, List& list, UnknownNames& unknown) {
  using Item = typename List::value_type;
  std::vector<const Json*> left_out;
  for (const Json& each : json.get_ref<const Json::array_t&>()) {
    if (Item item{}; decode(each, item, unknown)) {
      list.insert(list.end(), std::move(item));
    } else {
      left_out.push_back(&each);
    }
  }
  if constexpr (std::is_same_v<Item, QpCount>) {
    // Two unknown names are both Unknown now, and must not become two metrics with the same labels.
    for (auto later = list.begin(); later != list.end();) {
      const auto same = std::find_if(
          list.begin(), later, [&](const QpCount& c) { return c.type == later->type && c.state == later->state; });
      if (same != later) same->count += later->count;
      later = same != later ? list.erase(later) : later + 1;
    }
  } else if constexpr (std::is_same_v<Item, ProbeResult>) {
    // The check that is left out may have failed, so the others of its port and transport do not prove a success.
    for (const Json* lost : left_out) {
      std::erase_if(list, [&](const ProbeResult& other) {
        return other.status != ProbeStatus::Fail && other.device == lost->value("device", "") &&
               other.port == lost->value("port", 1) && name_of(other.transport) == lost->value("transport", "RC");
      });
    }
  }
  // A GID table that lacks an entry would raise gid_unusable, so the whole table is unknown.
  return left_out.empty() || !std::is_same_v<Item, GidEntry>;
}

template <class T>
bool decode(const Json& json, T& value, UnknownNames& unknown) {
  bool known = true;
  if (json.is_null()) return known;
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    value = static_cast<T>(decode_unsigned(json, std::numeric_limits<T>::max()));
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    json.get_to(value);
  } else if constexpr (NamedEnum<T> || std::is_same_v<T, Gid>) {
    known = decode_name(json.get_ref<const std::string&>(), value, unknown);
  } else if constexpr (std::is_same_v<T, Duration> || kIs<T, std::chrono::time_point>) {
    value = T(Duration(decode_unsigned(json, kLatestNanosecond)));
  } else if constexpr (kIs<T, std::optional>) {
    if (!decode(json, value.emplace(), unknown)) value.reset();
  } else if constexpr (kIs<T, std::shared_ptr>) {
    auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
    if (decode(json, *made, unknown)) value = std::move(made);
  } else if constexpr (kIs<T, std::vector> || kIs<T, std::set>) {
    known = decode_list(json, value, unknown);
  } else if constexpr (kIs<T, std::map>) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) known &= decode(item, value[key], unknown);
  } else {
    const auto& object = json.get_ref<const Json::object_t&>();
    auto read = [&](std::string_view key, auto& member) {
      if (const auto found = object.find(std::string(key)); found != object.end())
        known &= decode(found->second, member, unknown);
    };
    fields(read, value);
  }
  return known;
}

}  // namespace rdmatop::collector::codec
