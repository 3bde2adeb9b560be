#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/snapshot.hpp"

/// The one place that decides what each port is for. docs/port-roles.md has the rules in words.
namespace rdmatop {

/// Sets Port::role, Device::switchdev and Device::assignable from what was read, for live and recorded samples alike.
/// An SMI device becomes the planes of its NIC, and a switchdev device's counters are copied to its uplink.
/// A port that is down stays a data port unless its counters were read and show that it was never used.
void assign_roles(std::vector<Device>& devices);

/// Whether it counts towards --expect-devices. VFs, SFs, SMI devices and management functions do not.
bool is_nic(const Device& device);

/// Whether a port's cable is its own, and not that of its physical function or of another port.
bool has_cable(const Device& device, const Port& port);
/// Whether every such cable that can be read has been.
bool all_cables_read(const Snapshot& snapshot);

/// Where nothing tells a switchdev device's uplink from its representors, one port is taken for it.
bool is_guessed_uplink(const Device& device, const Port& port);

/// Why a port that is not active is believed to have been in use.
std::optional<std::string> sign_of_use(const Device& device, const Port& port);
bool was_set_down(const Port& port);
bool same_model(const Device& a, const Device& b);
bool is_roce(const Device& device, const Port& port);
/// A RoCE port whose GID table was read, and has no address by which a peer could reach it.
bool lacks_address(const Device& device, const Port& port);
/// How many ports are like `port`, if there are several and all of them have an address. Otherwise 0.
std::size_t like_ports_with_address(const std::vector<Device>& devices, const Device& device, const Port& port);

}  // namespace rdmatop
