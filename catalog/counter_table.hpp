#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "catalog/signals.hpp"
#include "core/port.hpp"

namespace rdmatop {

/// Of Ethernet. Some counters exist once for each.
inline constexpr int kPriorities = 8;

enum class CounterBehaviour { Wraps, Saturates, Gauge };

/// A row of the one table of counters: a driver's raw name and what it means.
struct CounterSpec {
  std::string_view driver;  ///< As Device::driver; empty for a name that is the same on every driver.
  CounterGroup group;
  std::string_view name;  ///< "{}" stands for a priority, 0 to 7.
  std::optional<Signal> signal;
  int bits = 64;
  CounterBehaviour behaviour = CounterBehaviour::Wraps;
  unsigned scale = 1;  ///< Raw value to the signal's unit: 4 for data counters in words.
  std::string_view meaning;
  /// For Retransmits: counts only those that the driver's NAK and timeout counters leave out.
  bool exclusive = false;
};

struct CounterMatch {
  const CounterSpec* spec = nullptr;  ///< Null for a counter that the table does not know.
  std::optional<int> priority;
};

/// Within a group, the counters of one signal count different events, and add up. Across groups they overlap.
std::span<const CounterSpec> counter_table();
/// Where the driver is unknown (empty), the first driver that has the name stands in.
CounterMatch find_counter_spec(std::string_view driver, CounterGroup group, std::string_view name);
/// Whether a raw value is stuck at the counter's maximum.
bool is_saturated(const CounterSpec& spec, std::uint64_t value);

}  // namespace rdmatop
