#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/cable.hpp"
#include "core/result.hpp"

namespace rdmatop::collector {

/// The far end of each InfiniBand NIC port, by the port's GUID.
using Topology = std::map<std::uint64_t, FarEnd>;

/// From the output of `ibnetdiscover -p`. Other lines, such as its warnings, are passed over; it needs one port.
Result<Topology> parse_topology(std::string_view text);
Result<Topology> read_topology(const std::string& path);

}  // namespace rdmatop::collector
