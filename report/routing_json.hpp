#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/registers/routing_report.hpp"

namespace rdmatop::report {

/// With `expect_on`, each NIC also says whether it passes.
std::string routing_json(const std::vector<NicRouting>& nics, std::optional<bool> expect_on = std::nullopt);
std::string routing_change_json(const RoutingChange& change);

}  // namespace rdmatop::report
