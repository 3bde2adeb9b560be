#pragma once

#include <string>
#include <vector>

namespace rdmatop {

/// The globs of --device and --exclude. Applied to names alone, before anything is read from a device.
struct DeviceFilter {
  std::vector<std::string> include;  ///< Empty admits every device.
  std::vector<std::string> exclude;

  bool admits(const std::string& device) const;
  bool admits_all() const { return include.empty() && exclude.empty(); }
};

}  // namespace rdmatop
