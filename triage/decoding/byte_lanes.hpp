#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

/// The loops that touch every byte, 16 at a time. The compiler's vector type becomes SSE2 or NEON.
namespace rdmatop::triage {

using Lanes = signed char __attribute__((vector_size(16)));
inline constexpr std::size_t kLanes = sizeof(Lanes);

inline Lanes load_lanes(const char* bytes) {
  Lanes lanes;
  std::memcpy(&lanes, bytes, kLanes);
  return lanes;
}

inline bool any_lane(Lanes lanes) {
  std::uint64_t halves[2];
  std::memcpy(halves, &lanes, kLanes);
  return (halves[0] | halves[1]) != 0;
}

inline std::size_t count_newlines(std::string_view text) {
  constexpr int kMostInOneLane = 127;
  std::size_t count = 0;
  while (text.size() >= kLanes) {
    Lanes sums{};
    for (int i = 0; i < kMostInOneLane && text.size() >= kLanes; ++i, text.remove_prefix(kLanes)) {
      sums -= load_lanes(&text.front()) == '\n';
    }
    for (std::size_t lane = 0; lane < kLanes; ++lane) count += static_cast<std::size_t>(sums[lane]);
  }
  for (const char c : text) count += c == '\n' ? 1 : 0;
  return count;
}

}  // namespace rdmatop::triage
