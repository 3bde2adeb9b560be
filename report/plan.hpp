#pragma once

#include <string>

#include "analysis/plan/plan.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

std::string plan_json(const analysis::Plan& plan);

std::string plan_text(const analysis::Plan& plan, const TextStyle& style);

}  // namespace rdmatop::report
