#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/device.hpp"

/// The PCI function behind an RDMA device. Each takes the device's folder in sysfs.
namespace rdmatop::collector {

std::optional<PciFunction> read_pci_function(const std::string& device_path);
std::optional<std::vector<std::string>> read_acs_bridges(const std::string& device_path);
/// Whether the VPD marks an NVSwitch management function. Only root can read it.
bool is_switch_management(const std::string& device_path);

}  // namespace rdmatop::collector
