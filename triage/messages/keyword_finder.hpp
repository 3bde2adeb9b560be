#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace rdmatop::triage {

/// Finds any of a few hundred literal strings about as fast as memory is read. It hashes six bytes at every fourth
/// position; a keyword of nine bytes or more cannot lie between two such probes.
class KeywordFinder {
 public:
  static constexpr std::size_t kStride = 4;
  static constexpr std::size_t kSampleBytes = 6;
  static constexpr std::size_t kShortestKeyword = kSampleBytes + kStride - 1;

  struct Hit {
    std::size_t at = 0;
    std::size_t keyword = 0;  ///< Its index.
  };

  /// Their first nine bytes should be rare in ordinary text.
  explicit KeywordFinder(std::vector<std::string_view> keywords);

  /// The first that starts at or after `from`; of two that start together, the longer.
  std::optional<Hit> find(std::string_view text, std::size_t from = 0) const;

 private:
  struct Sample {
    std::uint64_t bytes;
    std::size_t keyword;
    std::size_t offset;  ///< In the keyword.
  };

  std::optional<Hit> confirm(std::string_view text, std::size_t probe, std::uint64_t sample) const;

  std::vector<std::string_view> keywords_;
  std::vector<std::uint8_t> bucket_of_hash_;  ///< 0 where no keyword has such a sample.
  std::array<std::vector<Sample>, 256> buckets_;
};

}  // namespace rdmatop::triage
