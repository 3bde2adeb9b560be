#pragma once

#include <string>
#include <vector>

#include "core/verdict.hpp"

namespace rdmatop::exporters {

std::string triage_json(const Verdict& verdict);
std::string explain_json(const std::vector<Explanation>& explanations);

}  // namespace rdmatop::exporters
