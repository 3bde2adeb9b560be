#pragma once

#include <string>
#include <vector>

#include "triage/reasoning/incident.hpp"

namespace rdmatop::triage {

/// Commands for a verdict whose facts and suspects are filled in.
std::vector<std::string> next_steps(const Incident& incident, const Verdict& verdict);

}  // namespace rdmatop::triage
