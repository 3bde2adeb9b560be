#pragma once

#include "collector/device_location.hpp"
#include "collector/netlink/rdma.hpp"
#include "collector/sysfs/counter_files.hpp"

namespace rdmatop::collector {

/// How much of a port to read in one tick.
enum class Depth { Ordinary, EveryCounter, Everything };

/// What is due on a quiet port. Each includes the one before.
enum class Due { Nothing, Traffic, Errors };

/// Reads one port repeatedly, with few firmware commands. On mlx5 the state, each counter file and STAT_GET all go to
/// the firmware; with netlink an ordinary tick makes at most five such reads.
class PortReader {
 public:
  PortReader(DeviceLocation location, std::string driver, int number, bool only_port);

  /// Only the state, rate and addresses. `netlink` is null if netlink does not have the device.
  void read_attributes(RdmaNetlink* netlink);
  void read(Depth depth, RdmaNetlink* netlink, Heartbeat& progress);
  /// In place of read(), with fewer firmware commands still. A change of the link makes it read everything.
  void read_sparingly(Due due, RdmaNetlink* netlink, Heartbeat& progress);
  /// For an active representor: the hw_counters, which are its VF's. Its other counters would repeat the uplink's.
  void read_vf_counters(RdmaNetlink* netlink, Heartbeat& progress);
  Port port() const;

  void set_role(PortRole role) { port_.role = role; }
  bool has_own_link() const { return port_.has_own_link(); }
  bool is_representor() const { return port_.role == PortRole::Representor; }

 private:
  void find_netdev(RdmaNetlink* netlink);
  bool read_traffic_and_see_it_flow(bool skip_idle, Heartbeat& progress);
  bool state_has_changed(RdmaNetlink* netlink) const;
  bool link_has_changed(RdmaNetlink* netlink) const;
  bool carrier_has_changed();
  void read_bound_counters(RdmaNetlink* netlink);
  void read_hardware_counters(Depth depth, RdmaNetlink* netlink, Heartbeat& progress);

  DeviceLocation location_;
  std::string driver_;
  bool only_port_;
  Port port_;
  CounterFiles standard_, extended_, hardware_files_;
  /// From netlink. Without it, `hardware_files_` are read.
  std::optional<std::vector<Counter>> hardware_;
  std::optional<std::uint64_t> carrier_changes_;
  bool netlink_has_no_counters_ = false;
};

}  // namespace rdmatop::collector
