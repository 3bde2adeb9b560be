#include "catalog/port_roles.hpp"

#include <algorithm>

#include "catalog/counter_table.hpp"
#include "catalog/drivers.hpp"
#include "core/units.hpp"

namespace rdmatop {
namespace {

bool is_part_of_function(const Device& device) {
  return device.pci && (device.pci->virtual_function || device.pci->sub_function);
}

/// In a virtual machine every NIC is a VF, and none of them is spare.
bool is_assignable(const std::vector<Device>& devices, const Device& device) {
  if (!is_part_of_function(device)) return false;
  return device.pci->sub_function || !device.pci->parent_address.empty() ||
         std::ranges::any_of(devices, [&](const Device& other) {
           const bool other_network = !device.ports.empty() && !other.ports.empty() &&
                                      other.ports.front().link_layer != device.ports.front().link_layer;
           return other.pci && !is_part_of_function(other) && other.driver == device.driver && !other_network;
         });
}

bool is_connectx_on(const Device& device, LinkLayer link_layer) {
  return traits_of(device.driver).connectx && !device.ports.empty() && device.ports.front().link_layer == link_layer;
}

/// Without netlink's word for it: an InfiniBand function has one port, so a device with more beside it is its SMI.
std::string smi_parent(const std::vector<Device>& devices, const Device& device) {
  if (!device.parent.empty() || !device.pci || device.ports.size() < 2 ||
      !is_connectx_on(device, LinkLayer::InfiniBand))
    return device.parent;
  const auto nic = std::ranges::find_if(devices, [&](const Device& other) {
    return other.pci && other.pci->address == device.pci->address && other.ports.size() == 1;
  });
  return nic == devices.end() ? "" : nic->name;
}

void fold_planes(std::vector<Device>& devices) {
  for (Device& device : devices) device.parent = smi_parent(devices, device);
  for (auto smi = devices.begin(); smi != devices.end();) {
    const auto nic = smi->parent.empty() ? devices.end() : std::ranges::find(devices, smi->parent, &Device::name);
    if (nic != devices.end()) nic->planes = std::move(smi->ports);
    smi = nic == devices.end() ? smi + 1 : devices.erase(smi);
  }
}

/// Otherwise a ConnectX function has at most two ports, and keeps its hw_counters on them.
bool is_switchdev(const Device& device) {
  const auto has_vport_counters = [](const Port& port) {
    return std::ranges::any_of(port.counters, [](const Counter& c) { return c.name.starts_with("vport_"); });
  };
  return is_connectx_on(device, LinkLayer::Ethernet) &&
         (device.ports.size() > 2 || !device.counters.empty() || std::ranges::any_of(device.ports, has_vport_counters));
}

/// The kernel names an uplink "p0", or "p0s1" when split. A representor has no GID, and often no interface.
bool looks_like_uplink(const Port& port) {
  if (!port.netdev || !port.netdev->switch_port) return port.gids && !port.gids->empty();
  const std::string& name = *port.netdev->switch_port;
  return name.empty() || (name.starts_with('p') && !name.starts_with("pf"));
}

/// The first active port that passes `test`, or else the first that does.
template <class Test>
Port* first_preferring_active(std::vector<Port>& ports, Test test) {
  auto found = std::ranges::find_if(ports, [&](const Port& port) { return test(port) && port.active(); });
  if (found == ports.end()) found = std::ranges::find_if(ports, test);
  return found == ports.end() ? nullptr : &*found;
}

void assign_switchdev_roles(Device& device) {
  for (Port& port : device.ports) port.role = looks_like_uplink(port) ? PortRole::Data : PortRole::Representor;
  Port* uplink = first_preferring_active(device.ports, [](const Port& port) { return port.role == PortRole::Data; });
  // There is always an uplink. One port stands for it, or its loss would not be seen.
  if (uplink == nullptr)
    uplink = first_preferring_active(device.ports,
                                     [](const Port& port) { return !port.netdev || !port.netdev->switch_port; });
  if (uplink == nullptr) return;
  uplink->role = PortRole::Data;
  for (const Counter& counter : device.counters) {
    const auto same = [&](const Counter& own) { return own.group == counter.group && own.name == counter.name; };
    if (std::ranges::none_of(uplink->counters, same)) uplink->counters.push_back(counter);
  }
}

bool is_unused(const std::vector<Device>& devices, const Device& device, const Port& port) {
  if (port.state == PortState::Unknown) return false;
  if (port.active())
    return !device.in_use() && lacks_address(device, port) && like_ports_with_address(devices, device, port) == 0;
  // A software device exists only because someone made it for that interface.
  const bool may_be_spare = device.assignable || (was_set_down(port) && !traits_of(device.driver).software);
  return may_be_spare ? !device.in_use() : !port.counters.empty() && !sign_of_use(device, port);
}

std::uint64_t largest_count(const Device& device, const Port& port, std::initializer_list<Signal> signals) {
  std::uint64_t largest = 0;
  for (const Counter& counter : port.counters) {
    const CounterSpec* spec = find_counter_spec(device.driver, counter.group, counter.name).spec;
    if (spec != nullptr && std::ranges::count(signals, spec->signal) > 0)
      largest = std::max(largest, counter.value.value_or(0));
  }
  return largest;
}

}  // namespace

void assign_roles(std::vector<Device>& devices) {
  fold_planes(devices);
  for (Device& device : devices) {
    device.assignable = is_assignable(devices, device);
    device.switchdev = is_switchdev(device);
    const PortRole role = device.management_only  ? PortRole::Management
                          : device.parent.empty() ? PortRole::Data
                                                  : PortRole::Plane;
    for (Port& port : device.ports) port.role = role;
    for (Port& plane : device.planes) plane.role = PortRole::Plane;
    if (device.switchdev) assign_switchdev_roles(device);
  }
  for (Device& device : devices) {
    for (Port& port : device.ports) {
      if (port.role == PortRole::Data && is_unused(devices, device, port)) port.role = PortRole::Unused;
    }
  }
}

bool is_nic(const Device& device) {
  // Nothing could be read from a device that was removed just as it was listed.
  const bool identified = device.pci || !device.ports.empty() || traits_of(device.driver).software;
  return identified && !device.assignable && !device.management_only && device.parent.empty();
}

bool has_cable(const Device& device, const Port& port) {
  return port.has_own_link() && !device.assignable && !device.management_only && device.parent.empty();
}

bool all_cables_read(const Snapshot& snapshot) {
  return snapshot.host.disabled_readers.contains(Reader::Links) ||
         std::ranges::all_of(snapshot.devices, [](const Device& device) {
           return device.stale || std::ranges::all_of(device.ports, [&](const Port& port) {
                    return port.read_cables || !has_cable(device, port);
                  });
         });
}

bool is_guessed_uplink(const Device& device, const Port& port) {
  return device.switchdev && port.has_own_link() && !looks_like_uplink(port);
}

std::optional<std::string> sign_of_use(const Device& device, const Port& port) {
  using enum Signal;
  if (port.state != PortState::Down) return "the cable is in and the physical link is up";
  // Several uplinks of one device share its counters.
  const bool shares_counters = device.switchdev && std::ranges::count_if(device.ports, &Port::has_own_link) > 1;
  if (shares_counters && port.netdev && port.netdev->carrier_up_count == 0U) return std::nullopt;
  if (const std::uint64_t downs = largest_count(device, port, {LinkDowns}); downs > 0)
    return "it has gone down " + (downs == 1 ? "once" : count_of(downs, "time")) + " since the driver was loaded";
  if (largest_count(device, port, {RxBytes, RxPackets, TxBytes, TxPackets}) > 0) return "it has carried traffic";
  if (port.netdev && port.netdev->carrier_up_count > 0U) return "its interface has had a carrier";
  return std::nullopt;
}

bool was_set_down(const Port& port) { return port.netdev && port.netdev->admin_up == false; }

bool same_model(const Device& a, const Device& b) {
  return a.driver == b.driver && a.hca_type == b.hca_type && a.board_id == b.board_id &&
         is_part_of_function(a) == is_part_of_function(b) && (!a.pci || !b.pci || a.pci->device_id == b.pci->device_id);
}

bool is_roce(const Device& device, const Port& port) {
  return port.link_layer == LinkLayer::Ethernet && !device.iwarp && traits_of(device.driver).roce;
}

bool lacks_address(const Device& device, const Port& port) {
  return is_roce(device, port) && port.gids && std::ranges::none_of(*port.gids, &GidEntry::is_routable);
}

std::size_t like_ports_with_address(const std::vector<Device>& devices, const Device& device, const Port& port) {
  // A pod gives a VF its address, and a bond or a bridge holds those of its members.
  if (device.assignable || (port.netdev && !port.netdev->master.empty())) return 0;
  std::size_t count = 0;
  for (const Device& other : devices) {
    if (!same_model(device, other)) continue;
    for (const Port& like : other.ports) {
      if (&like == &port || !like.has_own_link() || !like.active() || !like.gids || !is_roce(other, like) ||
          like.rate_bits_per_second != port.rate_bits_per_second)
        continue;
      if (lacks_address(other, like)) return 0;
      ++count;
    }
  }
  return count > 1 ? count : 0;
}

}  // namespace rdmatop
