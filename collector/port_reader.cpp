#include "collector/port_reader.hpp"

#include <cerrno>
#include <utility>

#include "catalog/drivers.hpp"
#include "collector/proc/process.hpp"
#include "collector/sysfs/values.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

std::optional<std::vector<GidEntry>> read_gids(const std::string& port_path) {
  // Tables have up to 1,024 entries and fill from the front, so a long run of empty ones is taken as the end.
  constexpr int kLongestGap = 32;
  // ibsim serves files, but not whether a folder exists.
  if (!path_exists(port_path + "/gids") && !read_attribute(port_path + "/gids/0")) return std::nullopt;
  std::vector<GidEntry> gids;
  for (int index = 0, gap = 0; gap < kLongestGap; ++index, ++gap) {
    const std::string entry = std::to_string(index);
    const auto gid = Gid::parse(read_attribute(port_path + "/gids/" + entry).value_or(""));
    if (!gid || gid->is_empty()) continue;
    gap = -1;
    const auto type = from_name<GidType>(read_attribute(port_path + "/gid_attrs/types/" + entry).value_or(""));
    gids.push_back({index, *gid, type.value_or(GidType::Unknown),
                    read_attribute(port_path + "/gid_attrs/ndevs/" + entry).value_or("")});
  }
  return gids;
}

/// The first GIDs belong to the port's own interface, later ones to VLANs and other interfaces on top of it.
std::string netdev_of_gids(const DeviceLocation& location, const Port& port) {
  if (port.gids && !port.gids->empty() && !port.gids->front().netdev.empty()) return port.gids->front().netdev;
  return read_attribute(location.port_path(port.number) + "/gid_attrs/ndevs/0").value_or("");
}

/// The GIDs name the bond with or without hardware LAG. Without it, each member has its own RDMA device, and this
/// gives the member of that device. Any other interface is returned as it is.
std::string own_bond_member(const DeviceLocation& location, const std::string& interface) {
  const std::vector<std::string> own = list_directory(location.path + "/device/net").value_or({});
  if (own.size() != 1 || own.front() == interface) return interface;
  const std::string listed = read_attribute(location.interface_path(interface) + "/bonding/slaves").value_or("");
  const std::vector<std::string_view> members = words(listed);
  if (std::ranges::count(members, own.front()) == 0) return interface;
  const std::string devices = location.sysfs_root + "/class/infiniband/";
  for (const std::string& device : list_directory(devices).value_or({})) {
    for (const std::string& other : list_directory(devices + device + "/device/net").value_or({})) {
      if (other != own.front() && std::ranges::count(members, other) > 0) return own.front();
    }
  }
  return interface;
}

void read_port_attributes(const DeviceLocation& location, Port& port) {
  const std::string path = location.port_path(port.number);
  const auto attribute = [&](const char* name) { return read_attribute(path + '/' + name).value_or(""); };
  port.state = parse_port_state(attribute("state"));
  port.physical_state = parse_physical_state(attribute("phys_state"));
  // A VF that is being removed must not look like a NIC on another network.
  port.link_layer = from_name<LinkLayer>(attribute("link_layer")).value_or(port.link_layer);
  LinkRate rate = parse_rate(attribute("rate"));
  port.rate_bits_per_second = rate.bits_per_second;
  port.width_and_speed = std::move(rate.width_and_speed);
  if (port.link_layer != LinkLayer::Ethernet) {
    port.lid = parse_unsigned(attribute("lid"));
    port.sm_lid = parse_unsigned(attribute("sm_lid"));
    // Where the file is missing, as under ibsim: only InfiniBand has LIDs, or waits for a subnet manager.
    if (port.lid > 0U || port.state == PortState::Init) port.link_layer = LinkLayer::InfiniBand;
  }
  if (location.enabled(Reader::Counters)) port.counter_lifespan_ms = parse_unsigned(attribute("hw_counters/lifespan"));
  port.gids = read_gids(path);
}

struct TrafficFiles {
  std::string_view tx_data, rx_data, tx_packets, rx_packets;
};
constexpr TrafficFiles kStandardTraffic{"port_xmit_data", "port_rcv_data", "port_xmit_packets", "port_rcv_packets"};
/// On old mlx4 the standard ones are 32 bits wide and soon saturate.
constexpr TrafficFiles kExtendedTraffic{"port_xmit_data_64", "port_rcv_data_64", "port_xmit_packets_64",
                                        "port_rcv_packets_64"};

/// True if the data counters moved. With `skip_idle`, the packet counters are not read if they did not.
bool read_traffic(CounterFiles& files, const TrafficFiles& traffic, bool skip_idle, Heartbeat& progress) {
  const bool tx_still = files.read(traffic.tx_data, progress);
  const bool rx_still = files.read(traffic.rx_data, progress);
  for (const std::string_view packets : {traffic.tx_packets, traffic.rx_packets}) {
    if (skip_idle && tx_still && rx_still) {
      files.confirm(packets);
    } else {
      files.read(packets, progress);
    }
  }
  return !(tx_still && rx_still) && files.has_value(traffic.tx_data) && files.has_value(traffic.rx_data);
}

}  // namespace

PortReader::PortReader(DeviceLocation location, std::string driver, int number, bool only_port)
    : location_(std::move(location)),
      driver_(std::move(driver)),
      only_port_(only_port),
      port_{.number = number},
      standard_(location_.port_path(number) + "/counters", CounterGroup::Port),
      extended_(location_.port_path(number) + "/counters_ext", CounterGroup::PortExtended),
      hardware_files_(location_.port_path(number) + "/hw_counters", CounterGroup::Hardware) {}

void PortReader::find_netdev(RdmaNetlink* netlink) {
  std::string name = netdev_of_gids(location_, port_);
  if (name.empty() && port_.link_layer == LinkLayer::Ethernet) {
    name = read_attribute(location_.path + "/parent").value_or("");
    const auto interfaces = list_directory(location_.path + "/device/net").value_or({});
    if (name.empty() && only_port_ && interfaces.size() == 1) name = interfaces.front();
    if (name.empty() && netlink != nullptr)
      name = netlink->port(*location_.netlink_index, port_.number).value_or({}).netdev;
  }
  // An uplink that loses its GIDs must not turn into a representor.
  if (name.empty() && only_port_) port_.netdev.reset();
  if (name.empty()) return;
  const bool may_read = location_.enabled(Reader::Netdev);
  if (only_port_ && may_read) name = own_bond_member(location_, name);
  const bool known = port_.netdev && port_.netdev->name == name;
  if (!known) port_.netdev = Netdev{.name = name};
  if (!may_read) return;
  const std::string path = location_.interface_path(name);
  port_.netdev->master = base_name(read_link(path + "/master").value_or(""));
  // Read once, since it waits for the RTNL lock.
  if (!known && !only_port_) port_.netdev->switch_port = read_attribute(path + "/phys_port_name").value_or("");
}

void PortReader::read_attributes(RdmaNetlink* netlink) {
  const PortState before = port_.state;
  if (location_.in_sysfs) {
    read_port_attributes(location_, port_);
    find_netdev(netlink);
  } else if (netlink != nullptr) {
    const NetlinkPort reply = netlink->port(*location_.netlink_index, port_.number).value_or({});
    port_.state = reply.state;
    port_.physical_state = reply.physical_state;
    port_.netdev = reply.netdev.empty() ? std::nullopt : std::optional(Netdev{.name = reply.netdev});
  }
  if (port_.state == before) return;
  for (CounterFiles* files : {&standard_, &extended_, &hardware_files_}) files->retry_failed_files();
  netlink_has_no_counters_ = false;
}

bool PortReader::state_has_changed(RdmaNetlink* netlink) const {
  if (location_.in_sysfs) {
    return parse_port_state(read_attribute(location_.port_path(port_.number) + "/state").value_or("")) != port_.state;
  }
  return netlink != nullptr && netlink->port(*location_.netlink_index, port_.number).value_or({}).state != port_.state;
}

bool PortReader::read_traffic_and_see_it_flow(bool skip_idle, Heartbeat& progress) {
  const bool extended_flows = read_traffic(extended_, kExtendedTraffic, skip_idle, progress);
  return read_traffic(standard_, kStandardTraffic, skip_idle, progress) || extended_flows;
}

void PortReader::read(Depth depth, RdmaNetlink* netlink, Heartbeat& progress) {
  if (!location_.enabled(Reader::Counters)) {
    if (depth != Depth::Ordinary || state_has_changed(netlink)) read_attributes(netlink);
    return;
  }
  if (depth == Depth::Ordinary) {
    // Each read is a firmware command. If data moved, the port is up: skip its state. If not, the packet counters are
    // unchanged: skip those, and read the state.
    const bool skip_idle = netlink != nullptr;
    const bool flowing = read_traffic_and_see_it_flow(skip_idle, progress);
    if (!(skip_idle && flowing && port_.active()) && state_has_changed(netlink)) depth = Depth::Everything;
  }
  if (depth != Depth::Ordinary) {
    read_attributes(netlink);
    progress.beat();
    for (CounterFiles* files : {&standard_, &extended_}) {
      files->list();
      files->read_all(progress);
    }
    // A link that link_downed has just counted must not be seen as still up.
    if (port_.active() && port_.link_layer == LinkLayer::InfiniBand && state_has_changed(netlink))
      read_attributes(netlink);
  }
  read_hardware_counters(depth, netlink, progress);
  if (depth != Depth::Ordinary) read_bound_counters(netlink);
}

void PortReader::read_bound_counters(RdmaNetlink* netlink) {
  if (netlink == nullptr || !traits_of(driver_).binds_counters) return;
  port_.bound_counters = netlink->bound_counters(*location_.netlink_index, port_.number).value_or({});
  for (BoundCounters& set : port_.bound_counters)
    set.pid = set.pid && location_.enabled(Reader::Processes) ? process_of_thread(*set.pid) : std::nullopt;
}

/// Each of these files in sysfs queries the whole port, which netlink does once for all but the rate.
bool PortReader::link_has_changed(RdmaNetlink* netlink) const {
  if (netlink == nullptr) return true;
  const NetlinkPort now = netlink->port(*location_.netlink_index, port_.number).value_or({});
  if (now.state != port_.state || now.physical_state != port_.physical_state) return true;
  if (!location_.in_sysfs) return false;
  if (now.lid && (now.lid != port_.lid || now.sm_lid != port_.sm_lid)) return true;
  const LinkRate rate = parse_rate(read_attribute(location_.port_path(port_.number) + "/rate").value_or(""));
  return rate.bits_per_second != port_.rate_bits_per_second;
}

/// Unlike `carrier`, this file never waits for the RTNL lock.
bool PortReader::carrier_has_changed() {
  if (!port_.netdev || !location_.enabled(Reader::Netdev)) return false;
  const auto changes = read_number(location_.interface_path(port_.netdev->name) + "/carrier_changes");
  return std::exchange(carrier_changes_, changes) != changes;
}

void PortReader::read_sparingly(Due due, RdmaNetlink* netlink, Heartbeat& progress) {
  const bool counted = location_.enabled(Reader::Counters);
  if (carrier_has_changed()) return read(Depth::Everything, netlink, progress);
  if (due != Due::Nothing && counted) {
    read_traffic_and_see_it_flow(true, progress);
    read_hardware_counters(Depth::Ordinary, netlink, progress);
  }
  if (due != Due::Errors) return;
  if (counted) {
    standard_.read_errors(driver_, progress);
    extended_.read_errors(driver_, progress);
    read_bound_counters(netlink);
  }
  // After the counters, so that a link that link_downed has counted is not seen as still up.
  if (link_has_changed(netlink)) return read(Depth::Everything, netlink, progress);
  if (!location_.in_sysfs) return;
  port_.gids = read_gids(location_.port_path(port_.number));
  find_netdev(netlink);
}

void PortReader::read_vf_counters(RdmaNetlink* netlink, Heartbeat& progress) {
  if (port_.active() && location_.enabled(Reader::Counters))
    read_hardware_counters(Depth::EveryCounter, netlink, progress);
}

void PortReader::read_hardware_counters(Depth depth, RdmaNetlink* netlink, Heartbeat& progress) {
  if (netlink != nullptr && !netlink_has_no_counters_) {
    auto counters = netlink->hardware_counters(*location_.netlink_index, port_.number);
    progress.beat();
    if (counters) {
      hardware_ = *std::move(counters);
      return;
    }
    // Fall back on the sysfs files. Netlink is tried again when the port's state changes.
    netlink_has_no_counters_ = !hardware_ || counters.error().errno_value == EINVAL;
    hardware_.reset();
    depth = Depth::EveryCounter;
  }
  hardware_.reset();
  if (depth != Depth::Ordinary) hardware_files_.list();
  hardware_files_.read_all(progress);
}

Port PortReader::port() const {
  Port port = port_;
  standard_.append_to(port.counters);
  extended_.append_to(port.counters);
  if (hardware_) {
    port.counters.insert(port.counters.end(), hardware_->begin(), hardware_->end());
  } else {
    hardware_files_.append_to(port.counters);
  }
  return port;
}

}  // namespace rdmatop::collector
