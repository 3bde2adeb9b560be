#pragma once

#include <string>
#include <vector>

#include "diagnosis/fleet/fleet_nics.hpp"

namespace rdmatop::diagnosis {

struct Differences {
  std::vector<NicFault> faults;
  std::vector<std::string> notes;  ///< Of differences that single out nobody.
};

/// The odd one out in firmware, link state, rate, MTU or adaptive routing.
Differences compare_settings(const FleetNics& nics);
/// The NIC that sends less than its twins: the NICs of that name in the other hosts of its job.
Differences compare_traffic(const FleetNics& nics);

}  // namespace rdmatop::diagnosis
