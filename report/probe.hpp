#pragma once

#include <string>

#include "probes/probe_report.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

std::string probe_json(const ProbeReport& report);
std::string capacity_json(const CapacityReport& report);

/// Lists every check if there is one path or `every_check` is set. What failed comes last, where the eye lands.
std::string probe_text(const ProbeReport& report, bool every_check, const TextStyle& style);
std::string capacity_text(const CapacityReport& report, const TextStyle& style);

}  // namespace rdmatop::report
