#pragma once

#include <string>

#include "analysis/plan/plan.hpp"

namespace rdmatop::report {

std::string plan_json(const analysis::Plan& plan);

}  // namespace rdmatop::report
