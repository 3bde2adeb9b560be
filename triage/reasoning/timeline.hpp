#pragma once

#include <vector>

#include "triage/reasoning/incident.hpp"

namespace rdmatop::triage {

/// The first real error and whatever may have led to it, one entry for each kind, the earliest first.
std::vector<TimelineEntry> make_timeline(const Incident& incident, const std::vector<Suspect>& suspects);
std::vector<FoldedLines> fold_lines(const Incident& incident);

}  // namespace rdmatop::triage
