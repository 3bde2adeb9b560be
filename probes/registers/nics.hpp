#pragma once

#include <string>
#include <vector>

#include "core/device_filter.hpp"
#include "core/snapshot.hpp"
#include "probes/registers/routing_report.hpp"

/// From what a user calls a NIC to what the register tool calls it.
namespace rdmatop::probes {

struct Nic {
  /// Its name, and where it has no register the reason.
  NicRouting identity;
  std::string address;  ///< For the tool. Empty where there is nothing to ask it.
  bool virtual_function = false;
  /// It may carry the jobs of any ConnectX on the host.
  bool device_unknown = false;
};

Nic nic_of(const Device& device);

/// Whether a word of --device is a PCI address or a /dev/mst path, and not a device name.
bool is_nic_address(const std::string& word);

struct NicSelection {
  std::vector<Nic> nics;
  std::vector<std::string> skipped;  ///< Devices that have no data port, and were not named in full.
};

/// The NICs that `filter` picks, each once. Every word of it must pick one. A device name picks all the PCI
/// functions that the device spans, and an address only that function.
Result<NicSelection> select_nics(const Snapshot& snapshot, const DeviceFilter& filter, const std::string& sysfs_root);

/// Fails where a process or a kernel client is using the NIC's card, or where that cannot be seen.
Status require_idle(const Nic& nic, const Snapshot& snapshot, const std::string& sysfs_root);

}  // namespace rdmatop::probes
