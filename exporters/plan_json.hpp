#pragma once

#include <string>

#include "analysis/plan/plan.hpp"

namespace rdmatop::exporters {

std::string plan_json(const analysis::Plan& plan);

}  // namespace rdmatop::exporters
