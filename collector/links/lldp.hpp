#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/cable.hpp"
#include "core/result.hpp"

namespace rdmatop::collector {

/// By interface. One that has several neighbours, of which not exactly one is a switch, has no value.
using LldpNeighbours = std::map<std::string, std::optional<FarEnd>>;

/// From `lldpcli -f json0 show neighbors details`.
Result<LldpNeighbours> parse_lldp_neighbours(std::string_view json);
/// Asks lldpd for what it has already heard. Nothing is sent.
Result<LldpNeighbours> read_lldp_neighbours();

}  // namespace rdmatop::collector
