#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/probe_result.hpp"

/// Where the messages of a burst are in the scratch buffer, and what they hold.
namespace rdmatop::probes {

using Bytes = std::span<std::uint8_t>;

inline constexpr std::uint32_t kScratchBytes = 256 << 10;
/// A UD receive starts with room for a routing header.
inline constexpr std::uint32_t kGrhBytes = 40;
inline constexpr std::uint32_t kMinMessageBytes = 8;

/// Every byte of a word is the same and no sum carries, so the device's byte order does not matter.
inline constexpr std::uint64_t kAtomicBefore = 0x1111111111111111;
inline constexpr std::uint64_t kAtomicAddend = 0x2222222222222222;
inline constexpr std::uint64_t kAtomicAfter = kAtomicBefore + kAtomicAddend;

/// The distance from one message to the next.
constexpr std::uint64_t slot_bytes(std::uint64_t size, Transport transport) {
  constexpr std::uint64_t kCacheLine = 64;
  return (size + (transport == Transport::Ud ? kGrhBytes : 0) + kCacheLine - 1) / kCacheLine * kCacheLine;
}

/// A message starts with its index, as it may land in any receive.
void fill_message(Bytes message, std::uint32_t seed, std::uint32_t index);
std::uint32_t index_of_message(Bytes message);
/// The offset of the first byte that fill_message would not have written.
std::optional<std::size_t> first_wrong_byte(Bytes message, std::uint32_t seed, std::uint32_t index);

std::uint64_t load_word(Bytes bytes);
void store_word(Bytes bytes, std::uint64_t word);

}  // namespace rdmatop::probes
