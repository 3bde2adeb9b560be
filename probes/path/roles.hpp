#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/snapshot.hpp"

/// What the ports are for. Probes leave out those that carry no job's traffic, unless they are named.
namespace rdmatop::probes {

/// By device and port. A port that is missing counts as a data port.
using PortRoles = std::map<std::pair<std::string, int>, PortRole>;

PortRoles roles_in(const Snapshot& snapshot);

/// "the management port mlx5_4:1", "16 representor ports, such as mlx5_0:2"
std::string describe_ports(PortRole role, const std::vector<std::string>& labels);

}  // namespace rdmatop::probes
