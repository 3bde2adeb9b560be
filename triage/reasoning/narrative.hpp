#pragma once

#include <string>
#include <vector>

#include "triage/reasoning/incident.hpp"

/// The prose of a verdict whose facts and suspects are filled in.
namespace rdmatop::triage {

std::string summarise(const Incident& incident, const Verdict& verdict);
std::vector<std::string> explain_failure(const Incident& incident, const Verdict& verdict);
/// What was assumed, what was survived and what could not be read.
std::vector<std::string> caveats(const Incident& incident, const Verdict& verdict);
/// A sentence for each way in which files were of no use.
std::vector<std::string> describe_inputs(const std::vector<LogInput>& inputs);

}  // namespace rdmatop::triage
