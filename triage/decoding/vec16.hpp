#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

/// The loops that touch every byte, 16 at a time. The compiler's vector type becomes SSE2 or NEON.
namespace rdmatop::triage {

using Vec16 = signed char __attribute__((vector_size(16)));
inline constexpr std::size_t kVecBytes = sizeof(Vec16);

inline Vec16 load_vec(const char* bytes) {
  Vec16 vec;
  std::memcpy(&vec, bytes, kVecBytes);
  return vec;
}

inline bool any_set(Vec16 vec) {
  std::uint64_t halves[2];
  std::memcpy(halves, &vec, kVecBytes);
  return (halves[0] | halves[1]) != 0;
}

inline std::size_t count_newlines(std::string_view text) {
  constexpr int kMaxPerByte = 127;
  std::size_t count = 0;
  while (text.size() >= kVecBytes) {
    Vec16 sums{};
    for (int i = 0; i < kMaxPerByte && text.size() >= kVecBytes; ++i, text.remove_prefix(kVecBytes)) {
      sums -= load_vec(&text.front()) == '\n';
    }
    for (std::size_t byte = 0; byte < kVecBytes; ++byte) count += static_cast<std::size_t>(sums[byte]);
  }
  for (const char c : text) count += c == '\n' ? 1 : 0;
  return count;
}

}  // namespace rdmatop::triage
