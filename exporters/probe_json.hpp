#pragma once

#include <string>

#include "core/probe_report.hpp"

namespace rdmatop::exporters {

std::string probe_json(const ProbeReport& report);
std::string capacity_json(const CapacityReport& report);

}  // namespace rdmatop::exporters
