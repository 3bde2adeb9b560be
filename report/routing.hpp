#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/registers/routing_report.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

/// With `expect_on`, each NIC also says whether it passes.
std::string routing_json(const std::vector<NicRouting>& nics, std::optional<bool> expect_on = std::nullopt);
std::string routing_change_json(const RoutingChange& change);

std::string routing_text(const std::vector<NicRouting>& nics, const TextStyle& style);
std::string routing_check_text(const std::vector<NicRouting>& nics, bool expect_on, const TextStyle& style);
/// A change before it is made, or how it went.
std::string routing_change_text(const RoutingChange& change, const TextStyle& style);

}  // namespace rdmatop::report
