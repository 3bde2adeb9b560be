#pragma once

#include <string>

#include "core/device.hpp"

namespace rdmatop::collector {

/// The mlx5 driver's own tallies, from debugfs. No firmware command.
FirmwareHealth read_firmware_health(const std::string& sysfs_root, const std::string& pci_address);

}  // namespace rdmatop::collector
