#pragma once

#include <string>

#include "collector/device_location.hpp"
#include "core/device.hpp"

namespace rdmatop::collector {

/// The RDMA driver behind a device, or empty. udev renames devices, so the name is the last evidence used.
std::string identify_driver(const DeviceLocation& location, const Device& device);

}  // namespace rdmatop::collector
