#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/named_enum.hpp"
#include "core/time.hpp"

namespace rdmatop {

enum class AdaptiveRouting { Unknown, On, Off, Unsupported, SubnetManager };
constexpr auto enum_names(AdaptiveRouting) { return names("unknown", "on", "off", "unsupported", "subnet_manager"); }

/// One reading of a NIC's ROCE_ACCL register.
struct RoutingState {
  AdaptiveRouting adaptive_routing = AdaptiveRouting::Unknown;
  /// The value fields that the firmware supports, under the names that mlxreg uses.
  std::map<std::string, std::uint64_t> fields;
  std::string reason;  ///< Why the state is neither on nor off.
  WallTime read_at;
};

}  // namespace rdmatop
