#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

namespace rdmatop::analysis {

struct JobShape {
  std::uint64_t nodes = 1;
  std::uint64_t procs = 1;  ///< On each node; for NCCL, one for each GPU.
  std::uint64_t nics = 1;   ///< On each node.

  std::uint64_t other_nodes() const { return nodes > 0 ? nodes - 1 : 0; }
  /// The busiest NIC's part of `count` things that are dealt out over the NICs.
  std::uint64_t on_busiest_nic(std::uint64_t count) const {
    return count == 0 ? 0 : (count - 1) / std::max<std::uint64_t>(nics, 1) + 1;
  }
};

/// Counts stop here instead of wrapping. Up to it, JSON readers that use doubles are exact.
inline constexpr std::uint64_t kUncountable = std::uint64_t{1} << 53;

constexpr std::uint64_t capped_product(std::initializer_list<std::uint64_t> factors) {
  std::uint64_t product = 1;
  for (const std::uint64_t factor : factors) {
    product = factor != 0 && product > kUncountable / factor ? kUncountable : product * factor;
  }
  return product;
}

constexpr std::uint64_t capped_sum(std::uint64_t left, std::uint64_t right) {
  return std::min(std::min(left, kUncountable) + std::min(right, kUncountable), kUncountable);
}

}  // namespace rdmatop::analysis
