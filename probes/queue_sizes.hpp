#pragma once

#include <cstdint>
#include <optional>

namespace rdmatop::probes {

/// The sizes that a QP is asked for with.
struct QueueSizes {
  /// The checks post up to this many requests at once.
  static constexpr std::uint32_t kMinDepth = 32;

  std::uint32_t depth = kMinDepth;
  std::uint32_t scatter_entries = 1;
  std::optional<std::uint32_t> inline_bytes;  ///< Unset: a little if the device has it.
};

}  // namespace rdmatop::probes
