#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/reader.hpp"

namespace rdmatop::collector {

/// Where a device can be read, and with which readers.
struct DeviceLocation {
  std::string name;
  std::string sysfs_root;
  std::string path;  ///< The device's folder in sysfs.
  bool in_sysfs = true;
  /// Whether this kernel has the device, as opposed to a copied tree.
  bool live = false;
  std::optional<std::uint32_t> netlink_index;
  int netlink_ports = 0;
  std::string parent;  ///< For an SMI device, as netlink has it.
  ReaderSet disabled;

  bool enabled(Reader reader) const { return !disabled.contains(reader); }
  std::string port_path(int port) const { return path + "/ports/" + std::to_string(port); }
  std::string interface_path(const std::string& interface) const { return sysfs_root + "/class/net/" + interface; }
  bool operator==(const DeviceLocation&) const = default;
};

}  // namespace rdmatop::collector
