#pragma once

#include <string>

#include "collector/device_location.hpp"
#include "core/result.hpp"

/// What must hold before a call on an interface.
namespace rdmatop::collector {

/// Whether this network namespace has the interface that sysfs describes, and not another of the same name.
bool is_our_interface(const DeviceLocation& location, const std::string& interface);

/// Comes before each call that asks the firmware while it holds the RTNL lock. If the firmware hangs, this read hangs
/// instead, and holds nothing.
Status require_firmware_answers(const DeviceLocation& location, const std::string& driver, int port);

}  // namespace rdmatop::collector
