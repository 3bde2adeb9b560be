#pragma once

#include <optional>
#include <string>
#include <vector>

#include "triage/evidence/evidence.hpp"
#include "triage/reasoning/incident.hpp"

namespace rdmatop::triage {

/// From a little before the fault must have begun to a little after the first error.
std::optional<TimeWindow> window_of(const Verdict& verdict);
/// The GIDs, LIDs and unnamed peers of the primary error; the most named first.
std::vector<std::string> addresses_to_look_up(const Incident& incident);

/// Adds what `source` shows to the evidence, and lets that reorder the suspects. Where the logs name nobody and the
/// counters of just one host show a cause, that host becomes the suspect.
void corroborate(const Incident& incident, EvidenceSource& source, Verdict& verdict);
Corroboration unavailable(const EvidenceSource& source, const Error& why);

}  // namespace rdmatop::triage
