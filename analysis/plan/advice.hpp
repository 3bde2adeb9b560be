#pragma once

#include <string>
#include <vector>

#include "analysis/plan/plan.hpp"

/// What to tell the user about a Plan whose counts and verdict are filled in.
namespace rdmatop::analysis {

std::string plan_recommendation(const Plan& plan);
/// Why a job that fits on paper may still run out.
std::vector<std::string> plan_cautions(const Plan& plan);

}  // namespace rdmatop::analysis
