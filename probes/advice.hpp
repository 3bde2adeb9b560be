#pragma once

#include <string>
#include <vector>

#include "probes/fault.hpp"
#include "probes/probe_report.hpp"

namespace rdmatop::probes {

/// The commands to run next, for a fault that showed at the port `here` on the way to or from `other`.
std::vector<std::string> next_commands(ProbeFailure cause, const ProbePort& here, const ProbePort& other);

}  // namespace rdmatop::probes
