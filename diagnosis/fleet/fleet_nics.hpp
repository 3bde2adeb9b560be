#pragma once

#include <vector>

#include "core/fleet.hpp"
#include "diagnosis/nics/nic_fault.hpp"

namespace rdmatop::diagnosis {

/// The ports of a fleet in one list. It points into the fleet.
struct FleetNics {
  explicit FleetNics(const Fleet& whole);

  const Fleet& fleet;
  NicPlaces places;
  std::vector<const FleetPort*> ports;
  std::vector<const FleetHost*> hosts;  ///< Of each port.
  NicList data;                         ///< Those that are meant to carry jobs' traffic.
};

}  // namespace rdmatop::diagnosis
