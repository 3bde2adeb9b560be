#pragma once

#include "analysis/rules/scope.hpp"

namespace rdmatop::analysis {

/// For a ticket: both ends of each of the port's cables, and the module in ours. Nothing where neither is known.
std::vector<std::string> cable_evidence(const PortScope& at);
/// The same, after why the link is down, what light there is, and why it last went down.
std::vector<std::string> outage_evidence(const PortScope& at);

}  // namespace rdmatop::analysis
