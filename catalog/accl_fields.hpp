#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace rdmatop {

/// A setting in a ConnectX's ROCE_ACCL register, named as mlxreg names it.
struct AcclField {
  std::string_view name;
  /// Its bit in the first word. In a read that means "the firmware has this", in a write "apply this".
  std::string_view select_name;
  unsigned select_bit = 0;
  unsigned word = 1;
  unsigned bit = 0;
  unsigned width = 1;
  std::string_view meaning;
  /// Has bit V for each valid value V, where not all that fit the width are.
  std::uint64_t valid_values = UINT64_MAX;

  bool admits(std::uint64_t value) const { return value >> width == 0 && (valid_values >> value & 1) != 0; }
};

inline constexpr std::string_view kAdaptiveRoutingField = "adaptive_routing_forced_en";

std::span<const AcclField> accl_fields();
const AcclField* find_accl_field(std::string_view name);

}  // namespace rdmatop
