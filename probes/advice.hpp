#pragma once

#include <string>
#include <vector>

#include "probes/fault.hpp"
#include "probes/probe_report.hpp"

namespace rdmatop::probes {

/// For a failure that showed at the port `here`, on the way to or from `other`.
std::vector<LikelyCause> causes_of(ProbeFailure failure, const ProbePort& here, const ProbePort& other,
                                   const std::string& why);
std::vector<std::string> next_commands(ProbeFailure failure, const ProbePort& here, const ProbePort& other);

}  // namespace rdmatop::probes
