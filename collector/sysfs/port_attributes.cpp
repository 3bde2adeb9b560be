#include "collector/sysfs/port_attributes.hpp"

#include "collector/sysfs/values.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

std::optional<std::vector<GidEntry>> read_gids(const std::string& port_path) {
  // Tables have up to 1,024 entries and fill from the front, so a long run of empty ones is taken as the end.
  constexpr int kLongestGap = 32;
  if (!path_exists(port_path + "/gids")) return std::nullopt;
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
std::string netdev_name(const DeviceLocation& location, const Port& port) {
  if (port.gids && !port.gids->empty() && !port.gids->front().netdev.empty()) return port.gids->front().netdev;
  if (const auto name = read_attribute(location.port_path(port.number) + "/gid_attrs/ndevs/0")) return *name;
  if (port.link_layer != LinkLayer::Ethernet) return {};
  if (const auto parent = read_attribute(location.path + "/parent")) return *parent;
  const auto interfaces = list_directory(location.path + "/device/net").value_or({});
  return interfaces.size() == 1 ? interfaces.front() : "";
}

}  // namespace

void read_port_attributes(const DeviceLocation& location, Port& port) {
  const std::string path = location.port_path(port.number);
  const auto attribute = [&](const char* name) { return read_attribute(path + '/' + name).value_or(""); };
  port.state = parse_port_state(attribute("state"));
  port.physical_state = parse_physical_state(attribute("phys_state"));
  port.link_layer = from_name<LinkLayer>(attribute("link_layer")).value_or(LinkLayer::Unknown);
  LinkRate rate = parse_rate(attribute("rate"));
  port.rate_bits_per_second = rate.bits_per_second;
  port.width_and_speed = std::move(rate.width_and_speed);
  if (port.link_layer != LinkLayer::Ethernet) {
    port.lid = parse_unsigned(attribute("lid"));
    port.sm_lid = parse_unsigned(attribute("sm_lid"));
  }
  if (location.enabled(Reader::Counters)) port.counter_lifespan_ms = parse_unsigned(attribute("hw_counters/lifespan"));
  port.gids = read_gids(path);
  const std::string netdev = netdev_name(location, port);
  port.netdev = netdev.empty() ? std::nullopt : std::optional(Netdev{.name = netdev});
}

}  // namespace rdmatop::collector
