#pragma once

#include <vector>

#include "catalog/thresholds.hpp"
#include "diagnosis/fleet/fleet_nics.hpp"

namespace rdmatop::diagnosis {

/// What each NIC's own counters and findings say against it, and the hosts that went silent.
std::vector<NicFault> find_own_faults(const FleetNics& nics, const Thresholds& thresholds);

/// The window, for a sentence: "in this window of 5 min".
std::string in_window(const Fleet& fleet);

}  // namespace rdmatop::diagnosis
