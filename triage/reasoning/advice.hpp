#pragma once

#include <string>
#include <vector>

#include "triage/reasoning/incident.hpp"

namespace rdmatop::triage {

/// Fills in the causes and the next steps of a verdict that has its facts and suspects.
void add_advice(const Incident& incident, Verdict& verdict);

}  // namespace rdmatop::triage
