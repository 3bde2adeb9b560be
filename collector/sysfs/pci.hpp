#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/device.hpp"

/// The PCI function behind an RDMA device. Each takes the device's folder in sysfs.
namespace rdmatop::collector {

std::optional<PciFunction> read_pci_function(const std::string& device_path);
/// Adds the bridges above it, and the AER counts. No read reaches the firmware.
void add_pci_path(const std::string& device_path, PciFunction& pci);
/// The ports between it and the nearest GPUs on its PCIe switch that redirect peer-to-peer traffic.
std::optional<std::vector<std::string>> read_acs_bridges(const std::string& device_path);
/// Whether an InfiniBand function manages NVSwitches. The VPD says so, but only to root. For other users it is enough
/// that the slot has four ConnectX-7 functions, since no such NIC has more than two InfiniBand ports.
bool is_switch_management(const std::string& device_path);

inline constexpr std::uint64_t kMellanoxVendorId = 0x15b3;
enum class PciKind { Other, NvidiaGpu, AmdGpu, DataDirect };
/// This one takes the folder of any PCI function.
PciKind pci_kind(const std::string& function);

}  // namespace rdmatop::collector
