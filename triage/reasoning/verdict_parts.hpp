#pragma once

#include <optional>
#include <string>
#include <vector>

#include "triage/reasoning/incident.hpp"

/// The parts of a verdict, in the order in which they are made. Each has its own source file.
namespace rdmatop::triage {

/// The likeliest first, and none where the evidence singles out nobody.
std::vector<Suspect> find_suspects(const Incident& incident, const std::optional<Onset>& onset);

/// The first real error and whatever may have led to it, one entry for each kind, the earliest first.
std::vector<TimelineEntry> make_timeline(const Incident& incident, const std::vector<Suspect>& suspects);
std::vector<FoldedLines> fold_lines(const Incident& incident);

std::string summarise(const Incident& incident, const Verdict& verdict);
std::vector<std::string> explain_failure(const Incident& incident, const Verdict& verdict);
/// What was assumed, what was survived and what could not be read.
std::vector<std::string> caveats(const Incident& incident, const Verdict& verdict);
/// A sentence for each way in which files were of no use.
std::vector<std::string> describe_inputs(const std::vector<LogInput>& inputs);

/// Fills in the causes and the next steps of a verdict that has its facts and suspects.
void add_advice(const Incident& incident, Verdict& verdict);

}  // namespace rdmatop::triage
