#pragma once

#include <cstddef>
#include <cstring>

/// For loops that handle 16 bytes at a time. The compiler's vector type becomes SSE2 or NEON.
namespace rdmatop::triage {

using Vec16 = signed char __attribute__((vector_size(16)));
inline constexpr std::size_t kVecBytes = sizeof(Vec16);

inline Vec16 load_vec(const char* bytes) {
  Vec16 vec;
  std::memcpy(&vec, bytes, kVecBytes);
  return vec;
}

}  // namespace rdmatop::triage
