#pragma once

#include <string>

#include "probes/probe_report.hpp"

namespace rdmatop::report {

std::string probe_json(const ProbeReport& report);
std::string capacity_json(const CapacityReport& report);

}  // namespace rdmatop::report
