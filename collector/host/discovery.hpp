#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "collector/device_location.hpp"
#include "core/device_filter.hpp"
#include "core/result.hpp"
#include "core/snapshot.hpp"

namespace rdmatop::collector {

inline constexpr std::size_t kMaxDevices = 512;

struct Discovery {
  std::vector<DeviceLocation> devices;  ///< In natural order.
  std::vector<std::string> filtered_out;
  std::size_t past_the_limit = 0;
};

/// Lists the devices by name, and reads nothing from any of them. Under a root other than /sys only that tree's
/// devices count; netlink serves those of them that this kernel has.
Result<Discovery> discover_devices(const std::string& sysfs_root, const DeviceFilter& filter,
                                   const ReaderSet& disabled);

/// Why `discovery` found nothing.
Absence explain_absence(const std::string& sysfs_root, const Discovery& discovery);

}  // namespace rdmatop::collector
