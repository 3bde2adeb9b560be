#pragma once

#include <string>

#include "analysis/plan/plan.hpp"
#include "exporters/text_style.hpp"

namespace rdmatop::exporters {

std::string plan_text(const analysis::Plan& plan, const TextStyle& style);

}  // namespace rdmatop::exporters
