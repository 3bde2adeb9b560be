#include "collector/device_reader.hpp"

#include <algorithm>
#include <numeric>

#include "catalog/drivers.hpp"
#include "collector/sysfs/driver.hpp"
#include "collector/sysfs/pci.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {

DeviceReader::DeviceReader(DeviceLocation location)
    : location_(std::move(location)),
      device_{.name = location_.name, .index = location_.netlink_index},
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
  for (const int number : port_numbers_) ports_.emplace_back(location_, device_.driver, number);
}

void DeviceReader::identify(Heartbeat& progress) {
  const std::string& path = location_.path;
  const auto attribute = [&](const char* name) { return read_attribute(path + '/' + name).value_or(""); };
  device_.node_guid = attribute("node_guid");
  device_.firmware_version = attribute("fw_ver");
  device_.board_id = attribute("board_id");
  device_.hca_type = attribute("hca_type");
  device_.iwarp = contains(attribute("node_type"), "RNIC");
  device_.driver = identify_driver(location_, device_);
  device_.pci = read_pci_function(path);
  find_ports();
  std::optional<RdmaNetlink> netlink = open_netlink();
  for (PortReader& port : ports_) {
    progress.beat();
    port.read_attributes(netlink ? &*netlink : nullptr);
  }
  // Product data is slow to read, so only the kind of function that can be a switch manager is asked.
  const bool infiniband = !ports_.empty() && ports_.front().port().link_layer == LinkLayer::InfiniBand;
  device_.management_only = traits_of(device_.driver).connectx && infiniband && is_switch_management(path);
  device_.read_at = mono_now();
  identified_ = true;
}

void DeviceReader::read_slow_attributes(const Demand& demand) {
  constexpr Duration kAcsPeriod = 5min;
  find_ports();
  auto bridges = device_.pci ? device_.pci->acs_bridges : std::nullopt;
  device_.pci = read_pci_function(location_.path);
  if (!device_.pci) return;
  if (demand.host_checks && acs_.due(kAcsPeriod)) bridges = read_acs_bridges(location_.path);
  device_.pci->acs_bridges = std::move(bridges);
}

Status DeviceReader::read(const Demand& demand, Heartbeat& progress) {
  // A device that was caught while it registered has no ports yet.
  if (ports_.empty()) {
    identify(progress);
    slow_.make_due();
  }
  const bool slow = slow_.due(slow_period(demand));
  const Depth depth = slow ? Depth::Everything : demand.every_counter ? Depth::EveryCounter : Depth::Ordinary;
  if (slow) read_slow_attributes(demand);
  std::optional<RdmaNetlink> opened = open_netlink();
  RdmaNetlink* const netlink = opened ? &*opened : nullptr;
  for (PortReader& port : ports_) {
    progress.beat();
    if (!device_.management_only) {
      port.read(depth, netlink, progress);
    } else if (slow) {
      port.read_attributes(netlink);
    }
  }
  if (depth != Depth::Ordinary && !device_.management_only) {
    device_counters_.list();
    device_counters_.read_all(progress);
  }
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
