#pragma once

#include <vector>

#include "collector/cadence.hpp"
#include "collector/port_reader.hpp"

namespace rdmatop::collector {

/// Reads what a device is, and its ports with their counters.
class DeviceReader {
 public:
  explicit DeviceReader(DeviceLocation location);

  /// These come first and in this order, so that there is something to show if a later read hangs. The first sends no
  /// firmware command, and gives the PCI address by which the kernel log and devlink name the device.
  void identify();
  void identify_ports(Heartbeat& progress);
  bool identified() const { return identified_; }
  Status read(const Demand& demand, Heartbeat& progress);
  Device device() const;

 private:
  std::optional<RdmaNetlink> open_netlink() const;
  void find_ports();
  void update_roles();
  void read_slow_attributes(const Demand& demand);

  DeviceLocation location_;
  Device device_;
  std::vector<int> port_numbers_;
  std::vector<PortReader> ports_;
  CounterFiles device_counters_;
  Cadence slow_, traffic_, acs_, representors_;
  bool identified_ = false;
};

}  // namespace rdmatop::collector
