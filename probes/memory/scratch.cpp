#include "probes/memory/scratch.hpp"

#include <endian.h>

#include <algorithm>
#include <cstring>

namespace rdmatop::probes {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

/// Differs from word to word and from message to message, so that misplaced data shows too.
std::uint64_t pattern_word(std::uint32_t seed, std::uint32_t index, std::size_t offset) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const std::uint64_t identity = std::uint64_t{seed} << 32 | index;
  return offset == 0 ? identity : (identity * kGoldenRatio + offset) * kGoldenRatio;
}

}  // namespace

std::uint64_t load_word(Bytes bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data(), kWordBytes);
  return le64toh(word);
}

void store_word(Bytes bytes, std::uint64_t word) {
  word = htole64(word);
  std::memcpy(bytes.data(), &word, kWordBytes);
}

void fill_message(Bytes message, std::uint32_t seed, std::uint32_t index) {
  for (std::size_t offset = 0; offset + kWordBytes <= message.size(); offset += kWordBytes) {
    store_word(message.subspan(offset), pattern_word(seed, index, offset));
  }
}

std::uint32_t index_of_message(Bytes message) { return static_cast<std::uint32_t>(load_word(message)); }

std::optional<std::size_t> first_wrong_byte(Bytes message, std::uint32_t seed, std::uint32_t index) {
  for (std::size_t offset = 0; offset + kWordBytes <= message.size(); offset += kWordBytes) {
    const std::uint64_t difference = load_word(message.subspan(offset)) ^ pattern_word(seed, index, offset);
    if (difference != 0) return offset + __builtin_ctzll(difference) / 8;
  }
  return std::nullopt;
}

}  // namespace rdmatop::probes
