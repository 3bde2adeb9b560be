#pragma once

#include <string>
#include <vector>

#include "collector/host/discovery.hpp"

namespace rdmatop::collector {

/// What the readers of one device ran into.
struct DeviceBlindness {
  std::string verbs_error;
  bool cgroups_hidden = false;
  bool processes_denied = false;
  bool netdev_hidden = false;
  std::uint64_t hidden_vfs = 0;
};

std::vector<Blindspot> find_blindspots(const std::string& sysfs_root, const Discovery& discovery,
                                       const std::vector<DeviceBlindness>& blindness);

}  // namespace rdmatop::collector
