#pragma once

#include <vector>

#include "catalog/thresholds.hpp"
#include "diagnosis/fleet/fleet_nics.hpp"

namespace rdmatop::diagnosis {

/// Sets the NICs that only retransmit against `faults`. Those that a fault explains are added to its reasons, and
/// returned. For the others it adds the switch or the rail that they share, or else themselves.
NicList explain_retransmits(const FleetNics& nics, const Thresholds& thresholds, std::vector<NicFault>& faults);

}  // namespace rdmatop::diagnosis
