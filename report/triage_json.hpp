#pragma once

#include <string>
#include <vector>

#include "catalog/explain.hpp"
#include "triage/verdict.hpp"

namespace rdmatop::report {

std::string triage_json(const Verdict& verdict);
std::string explain_json(const std::vector<Explanation>& explanations);

}  // namespace rdmatop::report
