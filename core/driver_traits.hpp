#pragma once

#include <string_view>

namespace rdmatop {

/// Whether a driver can keep counters for a set of QPs. Others accept the request and bind nothing.
constexpr bool can_bind_counters(std::string_view driver) { return driver == "mlx5" || driver == "ionic"; }

}  // namespace rdmatop
