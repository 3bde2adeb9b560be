#include "collector/device_reader.hpp"

#include <algorithm>
#include <numeric>

#include "catalog/drivers.hpp"
#include "catalog/port_roles.hpp"
#include "collector/sysfs/debugfs.hpp"
#include "collector/sysfs/pci.hpp"
#include "collector/sysfs/values.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {

namespace {

std::string bus_driver(const std::string& path) {
  if (const auto link = read_link(path + "/device/driver")) return std::string(base_name(*link));
  return std::string(uevent_value(read_attribute(path + "/device/uevent").value_or(""), "DRIVER"));
}

/// Empty where unknown. udev renames devices, so the name is the last evidence used.
std::string identify_driver(const DeviceLocation& location, const Device& device) {
  const std::string& path = location.path;
  // Software devices name their netdev here, and may have its PCI function as their own.
  if (path_exists(path + "/parent")) return device.iwarp ? "siw" : "rxe";
  if (const std::string on_bus = bus_driver(path); !on_bus.empty()) {
    const std::string_view known = driver_by(&DriverTraits::pci_drivers, on_bus);
    return known.empty() ? on_bus : std::string(known);
  }
  std::string_view driver = driver_by(&DriverTraits::hca_types, device.hca_type);
  if (driver.empty()) driver = driver_by_counters(list_directory(location.port_path(1) + "/hw_counters").value_or({}));
  return std::string(driver.empty() ? driver_by(&DriverTraits::device_names, location.name) : driver);
}

}  // namespace

DeviceReader::DeviceReader(DeviceLocation location)
    : location_(std::move(location)),
      device_{.name = location_.name, .index = location_.netlink_index, .parent = location_.parent},
      device_counters_(location_.path + "/hw_counters", CounterGroup::Hardware) {}

std::optional<RdmaNetlink> DeviceReader::open_netlink() const {
  // Opened for each tick: a host can have hundreds of functions, and idle sockets would use up the descriptors.
  return location_.netlink_index ? RdmaNetlink::open().optional() : std::nullopt;
}

void DeviceReader::find_ports() {
  constexpr std::uint64_t kHighestPort = 255;
  std::vector<int> numbers(location_.in_sysfs ? 0 : location_.netlink_ports);
  std::iota(numbers.begin(), numbers.end(), 1);
  for (const std::string& entry : list_directory(location_.path + "/ports").value_or({})) {
    const auto number = parse_unsigned(entry);
    if (number && *number <= kHighestPort) numbers.push_back(static_cast<int>(*number));
  }
  if (numbers.empty() || numbers == port_numbers_) return;
  port_numbers_ = std::move(numbers);
  ports_.clear();
  for (const int number : port_numbers_)
    ports_.emplace_back(location_, device_.driver, number, port_numbers_.size() == 1);
}

void DeviceReader::identify() {
  const std::string& path = location_.path;
  const auto attribute = [&](const char* name) { return read_attribute(path + '/' + name).value_or(""); };
  device_.node_guid = attribute("node_guid");
  device_.firmware_version = attribute("fw_ver");
  device_.board_id = attribute("board_id");
  device_.hca_type = attribute("hca_type");
  device_.iwarp = contains(attribute("node_type"), "RNIC");
  device_.driver = identify_driver(location_, device_);
  if (auto pci = read_pci_function(path)) device_.pci = std::move(pci);
}

void DeviceReader::identify_ports(Heartbeat& progress) {
  find_ports();
  std::optional<RdmaNetlink> netlink = open_netlink();
  for (PortReader& port : ports_) {
    progress.beat();
    port.read_attributes(netlink ? &*netlink : nullptr);
  }
  // VPD is slow to read, so read it only for the kind of function that can manage an NVSwitch.
  const bool infiniband = !ports_.empty() && ports_.front().port().link_layer == LinkLayer::InfiniBand;
  device_.management_only = traits_of(device_.driver).connectx && infiniband && is_switch_management(location_.path);
  if (location_.enabled(Reader::Counters)) device_counters_.list();
  update_roles();
  representors_.due({});
  device_.read_at = mono_now();
  identified_ = true;
}

/// From this device alone, which is enough to know what need not be read.
void DeviceReader::update_roles() {
  std::vector<Device> alone{device()};
  assign_roles(alone);
  device_.switchdev = alone.front().switchdev;
  for (std::size_t i = 0; i < ports_.size(); ++i) ports_[i].set_role(alone.front().ports[i].role);
}

void DeviceReader::read_slow_attributes(const Demand& demand) {
  constexpr Duration kAcsPeriod = 5min;
  find_ports();
  auto bridges = device_.pci ? device_.pci->acs_bridges : std::nullopt;
  // A VF that is being removed must not look like a NIC.
  if (auto pci = read_pci_function(location_.path)) device_.pci = std::move(pci);
  if (!device_.pci) return;
  if (!device_.pci->parent_address.empty() || device_.pci->sub_function) {
    bridges.emplace();  // They are those of its physical function.
  } else if (demand.host_checks && location_.enabled(Reader::PciConfig) && acs_.due(kAcsPeriod)) {
    bridges = read_acs_bridges(location_.path);
  }
  device_.pci->acs_bridges = std::move(bridges);
}

Status DeviceReader::read(const Demand& demand, Heartbeat& progress) {
  // A device that is still registering has no ports yet.
  if (ports_.empty()) {
    identify();
    identify_ports(progress);
    slow_.make_due();
  }
  const bool slow = slow_.due(slow_period(demand));
  Depth depth = demand.every_counter ? Depth::EveryCounter : Depth::Ordinary;
  if (slow) depth = Depth::Everything;
  if (slow) traffic_.make_due();
  const bool traffic_due = traffic_.due(demand.quiet_interval.value_or(0s));
  if (slow) read_slow_attributes(demand);
  if (depth != Depth::Ordinary && demand.host_checks && location_.enabled(Reader::PciPath) && device_.pci &&
      device_.pci->parent_address.empty() && !device_.pci->sub_function)
    add_pci_path(location_.path, *device_.pci);
  std::optional<RdmaNetlink> opened = open_netlink();
  RdmaNetlink* const netlink = opened ? &*opened : nullptr;
  // A NIC can have hundreds of representors, and each read of one is a firmware command.
  constexpr Duration kRepresentorPeriod = 5min;
  const bool representors_due = representors_.due(kRepresentorPeriod);
  for (PortReader& port : ports_) {
    progress.beat();
    if (port.has_own_link() && demand.quiet_interval) {
      port.read_sparingly(slow ? Due::Errors : traffic_due ? Due::Traffic : Due::Nothing, netlink, progress);
    } else if (port.has_own_link()) {
      port.read(depth, netlink, progress);
    } else if (port.is_representor()) {
      if (representors_due) port.read_attributes(netlink);
      if (slow) port.read_vf_counters(netlink, progress);
    } else if (slow) {
      port.read_attributes(netlink);
    }
  }
  // In switchdev mode the transport counters are the device's.
  if ((depth != Depth::Ordinary || (device_.switchdev && traffic_due)) && !device_.management_only &&
      location_.enabled(Reader::Counters)) {
    if (depth != Depth::Ordinary) device_counters_.list();
    device_counters_.read_all(progress);
  }
  if (slow && ports_.size() > 1) update_roles();
  // For a live device, ResourceReader reads it together with the QP count.
  if (!location_.live && has_debugfs(location_, device_))
    device_.firmware = read_firmware_health(debugfs_folder(location_.sysfs_root, device_.pci->address));
  device_.read_at = mono_now();
  if (ports_.empty()) return Error{"no port can be read in " + location_.path};
  return {};
}

Device DeviceReader::device() const {
  Device device = device_;
  for (const PortReader& port : ports_) device.ports.push_back(port.port());
  device_counters_.append_to(device.counters);
  return device;
}

}  // namespace rdmatop::collector
