#include "collector/recording/sample_numbers.hpp"

#include "collector/recording/json_codec.hpp"
#include "core/text.hpp"

namespace rdmatop::collector {
namespace {

using codec::kIs;

template <class T>
constexpr bool kIsTime = std::is_same_v<T, Duration> || kIs<T, std::chrono::time_point>;

/// Visits what codec::Encoder writes, in the same order.
template <class T, class Visitor>
void visit_values(T& value, Visitor& visitor) {
  if constexpr ((std::is_integral_v<T> && !std::is_same_v<T, bool>) || kIsTime<T>) {
    visitor.number(value);
  } else if constexpr (std::is_arithmetic_v<T> || NamedEnum<T> || std::is_same_v<T, Gid> ||
                       std::is_same_v<T, std::string>) {
    visitor.other(value);
  } else if constexpr (kIs<T, std::optional>) {
    visitor.other(value.has_value());
    if (value) visit_values(*value, visitor);
  } else if constexpr (kIs<T, std::shared_ptr>) {
    using Shared = std::remove_const_t<typename T::element_type>;
    visitor.other(value != nullptr);
    if (!value) return;
    // Snapshots that were handed out share such an object. Only a QpTable is copied for each.
    const bool outer = std::exchange(visitor.fixed, !std::is_same_v<Shared, QpTable>);
    visit_values(const_cast<Shared&>(*value), visitor);
    visitor.fixed = outer;
    if constexpr (std::is_same_v<Shared, QpTable>) visitor.qp_list();
  } else if constexpr (kIs<T, std::vector> || kIs<T, std::set>) {
    visitor.other(value.size());
    for (const auto& item : value) visit_values(const_cast<typename T::value_type&>(item), visitor);
  } else if constexpr (kIs<T, std::map>) {
    visitor.other(value.size());
    for (auto& [key, item] : value) {
      visitor.other(key);
      visit_values(item, visitor);
    }
  } else {
    auto visit_member = [&](std::string_view /*key*/, auto& member) { visit_values(member, visitor); };
    fields(visit_member, value);
  }
}

template <class T>
auto count_in(const T& value) {
  if constexpr (kIs<T, std::chrono::time_point>) {
    return value.time_since_epoch().count();
  } else if constexpr (kIsTime<T>) {
    return value.count();
  } else {
    return value;
  }
}

struct NumberGetter {
  std::span<const QpListReference> lists;
  SampleNumbers numbers;
  bool fixed = false;

  template <class T>
  void other(const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      other(value.size());
      numbers.rest += value;
    } else {
      numbers.rest.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }

  template <class T>
  void number(const T& value) {
    const auto count = count_in(value);
    const bool negative = std::cmp_less(count, 0);
    if (fixed || negative) other(std::array{static_cast<std::uint64_t>(count), numbers.values.size()});
    if (negative) return;
    const auto whole = static_cast<std::uint64_t>(count);
    const bool is_time = kIsTime<T> && !fixed;
    numbers.values.push_back(is_time ? whole - whole % kHistoryTimeUnit : whole);
    numbers.is_time.push_back(is_time);
  }

  void qp_list() {
    other(lists.front().number);
    number(lists.front().number);
    lists = lists.subspan(1);
  }
};

struct NumberSetter {
  const std::uint64_t* next;
  bool fixed = false, in_range = true;

  void other(const auto& /*value*/) {}
  void qp_list() { ++next; }

  template <class T>
  void number(T& value) {
    const std::uint64_t given = *next++;
    if (fixed) return;
    if constexpr (kIsTime<T>) {
      in_range &= given <= codec::kLatestNanosecond;
      value = T(Duration(given));
    } else {
      in_range &= std::in_range<T>(given);
      value = static_cast<T>(given);
    }
  }
};

/// Calls `take` with the place, length and value of each number that has nothing but digits and is not inside a string.
void for_each_number_in(std::string_view line, const auto& take) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') {
      for (++at; at < line.size() && line[at] != '"'; ++at) at += line[at] == '\\' ? 1 : 0;
    } else if (line[at] == '-' || (line[at] >= '0' && line[at] <= '9')) {
      const std::string_view word = line.substr(at, line.find_first_of(",]}", at) - at);
      if (const auto number = parse_unsigned(word)) take(at, word.size(), *number);
      at += word.size() - 1;
    }
  }
}

}  // namespace

SampleNumbers numbers_of(const Snapshot& snapshot, const std::vector<QpListReference>& qp_lists) {
  NumberGetter getter{qp_lists};
  visit_values(const_cast<Snapshot&>(snapshot), getter);
  return std::move(getter.numbers);
}

bool set_numbers(Snapshot& snapshot, const std::vector<std::uint64_t>& values) {
  NumberSetter setter{values.data()};
  visit_values(snapshot, setter);
  return setter.in_range;
}

std::vector<std::uint64_t> numbers_in(std::string_view line) {
  std::vector<std::uint64_t> values;
  for_each_number_in(line,
                     [&](std::size_t /*at*/, std::size_t /*size*/, std::uint64_t number) { values.push_back(number); });
  return values;
}

std::string with_numbers(std::string_view line, const std::vector<std::uint64_t>& values) {
  std::string text;
  std::size_t copied = 0;
  auto value = values.begin();
  for_each_number_in(line, [&](std::size_t at, std::size_t size, std::uint64_t /*number*/) {
    text.append(line, copied, at - copied).append(fmt::format_int(*value++).c_str());
    copied = at + size;
  });
  return text.append(line, copied);
}

}  // namespace rdmatop::collector
