#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/cadence.hpp"
#include "collector/device_location.hpp"
#include "core/device.hpp"
#include "os/heartbeat.hpp"

namespace rdmatop::collector {

struct NetdevReading {
  Netdev netdev;
  std::vector<Counter> statistics;  ///< The interface's own, where the driver counts no bytes.
  std::vector<Counter> ethtool;
  bool in_other_namespace = false;
};

/// By port number.
using NetdevReadings = std::map<int, NetdevReading>;

/// Reads the Ethernet side of a device's ports. It has its own thread, because any of this can block on the
/// kernel's rtnl lock.
class NetdevReader {
 public:
  explicit NetdevReader(DeviceLocation location) : location_(std::move(location)) {}

  static bool applies_to(const Port& port) {
    return port.netdev && port.link_layer != LinkLayer::InfiniBand && port.has_own_link();
  }

  /// `device` names the interfaces.
  Status read(const Device& device, const Demand& demand, Heartbeat& progress);
  const NetdevReadings& readings() const { return readings_; }

 private:
  void read_link_state(Netdev& netdev) const;
  void read_bond(const Device& device, int port, Netdev& netdev) const;
  void read_statistics(NetdevReading& reading) const;
  Status read_ethtool(const Device& device, int port, NetdevReading& reading, Heartbeat& progress) const;
  Status read_qos(const Device& device, int port, bool ask_kernel, Netdev& netdev) const;

  DeviceLocation location_;
  NetdevReadings readings_;
  Cadence slow_, qos_;
  Status ethtool_status_;
};

}  // namespace rdmatop::collector
