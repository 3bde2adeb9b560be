#pragma once

#include <string>

#include "diagnosis/fleet/fleet_diagnosis.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

std::string fleet_text(const diagnosis::FleetVerdict& verdict, const TextStyle& style);
std::string fleet_markdown(const diagnosis::FleetVerdict& verdict);
std::string fleet_json(const diagnosis::FleetVerdict& verdict);

}  // namespace rdmatop::report
