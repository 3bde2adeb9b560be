#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "collector/device_location.hpp"
#include "core/device.hpp"

/// The mlx5 driver's own counts of firmware commands. Reading them sends none.
namespace rdmatop::collector {

/// An SF has its function's address, but not its counts.
bool has_debugfs(const DeviceLocation& location, const Device& device);
std::string debugfs_folder(const std::string& sysfs_root, const std::string& pci_address);
FirmwareHealth read_firmware_health(const std::string& folder);
/// The QPs and DC targets that were created and not destroyed, by any interface. Writing to a `reset` file spoils it.
std::optional<std::uint64_t> count_firmware_qps(const std::string& folder);

}  // namespace rdmatop::collector
