#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "collector/recording/format.hpp"

/// The whole numbers of a sample's line, in the order in which they stand in it. From one sample to the next, little
/// else changes.
namespace rdmatop::collector {

/// The history rounds its times down to this, since their last digits are noise that does not compress.
inline constexpr std::uint64_t kHistoryTimeUnit = 1'000'000;

struct SampleNumbers {
  std::vector<std::uint64_t> values;
  std::vector<bool> is_time;  ///< Such a value has been rounded.
  /// Equal for two samples only if their lines differ in nothing but `values`. It is never stored.
  std::string rest;
};

/// Much faster than making the line.
SampleNumbers numbers_of(const Snapshot& snapshot, const std::vector<QpListReference>& qp_lists);
/// For a Snapshot whose sample_line() is the line of `values`. False if a value is out of range for its member.
bool set_numbers(Snapshot& snapshot, const std::vector<std::uint64_t>& values);

std::vector<std::uint64_t> numbers_in(std::string_view line);
/// `values` has one for each of numbers_in(line).
std::string with_numbers(std::string_view line, const std::vector<std::uint64_t>& values);

}  // namespace rdmatop::collector
