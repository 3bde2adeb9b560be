#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/port.hpp"
#include "core/signal.hpp"

namespace rdmatop {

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
};

struct CounterMatch {
  const CounterSpec* spec = nullptr;  ///< Null for a counter that the table does not know.
  std::optional<int> priority;
};

std::span<const CounterSpec> counter_table();
CounterMatch find_counter_spec(std::string_view driver, CounterGroup group, std::string_view name);
/// Whether a raw value is stuck at the counter's maximum.
bool is_saturated(const CounterSpec& spec, std::uint64_t value);

}  // namespace rdmatop
