#pragma once

#include <string>
#include <vector>

#include "core/probe_report.hpp"
#include "probes/fault.hpp"

namespace rdmatop::probes {

/// The commands to run next, for a fault that showed at the port `here` on the way to or from `other`.
std::vector<std::string> next_commands(Cause cause, const ProbePort& here, const ProbePort& other);

}  // namespace rdmatop::probes
