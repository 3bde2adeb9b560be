#pragma once

#include <string>
#include <vector>

#include "catalog/thresholds.hpp"
#include "core/fleet.hpp"
#include "diagnosis/nics/ranked_suspects.hpp"

namespace rdmatop::diagnosis {

/// A NicList counts the ports of the fleet, host after host.
struct FleetVerdict {
  Fleet fleet;
  std::vector<RankedSuspect> suspects;
  NicList affected;  ///< They have symptoms that a suspect explains.
  std::vector<std::string> notes;

  std::size_t hosts_with(HostData data) const;
  /// Then an empty list of suspects is no sign of health.
  bool lacks_most_data() const;
  /// "2 suspects among 1,250 hosts and 10,000 ports"
  std::string summary() const;
};

FleetVerdict diagnose_fleet(Fleet fleet, const Thresholds& thresholds);

}  // namespace rdmatop::diagnosis
