#pragma once

#include <optional>
#include <vector>

#include "triage/reasoning/incident.hpp"

namespace rdmatop::triage {

/// The likeliest first, and none where the evidence singles out nobody.
std::vector<Suspect> find_suspects(const Incident& incident, const std::optional<Onset>& onset);

}  // namespace rdmatop::triage
