#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/device_location.hpp"
#include "collector/proc/process.hpp"

namespace rdmatop::collector {

/// The limits on a device in a process's cgroup and its ancestors, innermost first. Unknown where that cgroup cannot
/// be seen from here.
std::optional<std::vector<CgroupLimit>> read_cgroup_limits(const DeviceLocation& device, const ProcessReading& process);

}  // namespace rdmatop::collector
