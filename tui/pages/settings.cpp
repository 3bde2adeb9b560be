#include <fmt/format.h>

#include <algorithm>

#include "catalog/drivers.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "tui/pages/cells.hpp"
#include "tui/pages/pages.hpp"
#include "tui/pages/ports.hpp"

namespace rdmatop::tui {
namespace {

constexpr int kPriorities = 8;

struct Setting {
  std::string_view topic;
  std::string name;
  Span value;  ///< Empty where unknown.
};

using Settings = std::vector<Setting>;

template <class T>
std::string text_or_empty(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "";
}

std::string on_or_off(std::optional<bool> on) { return !on ? "" : *on ? "on" : "off"; }

void add_link(Settings& rows, const Port& port) {
  rows.push_back({"Link", "state", {fmt::format("{}, {}", name_of(port.state), name_of(port.physical_state))}});
  const auto rate = as_number(port.capacity_bits_per_second());
  rows.push_back({"Link", "rate", {rate ? format_bit_rate(*rate) + " " + port.width_and_speed : ""}});
  rows.push_back({"Link", "RDMA MTU", {text_or_empty(port.active_mtu)}});
  if (port.link_layer == LinkLayer::InfiniBand) {
    rows.push_back({"Link", "LID", {text_or_empty(port.lid)}});
    rows.push_back({"Link", "subnet manager LID", {text_or_empty(port.sm_lid)}});
  }
  if (!port.netdev) return;
  rows.push_back({"Link", port.netdev->name + " MTU", {text_or_empty(port.netdev->mtu)}});
  rows.push_back({"Link", "carrier losses", {text_or_empty(port.netdev->carrier_down_count)}});
  for (const BondMember& member : port.netdev->bond_members) {
    Span state = !member.up ? Span() : *member.up ? Span{"up"} : Span{"DOWN", Tone::Critical};
    if (const auto member_rate = as_number(member.rate_bits_per_second)) {
      state.text += " " + format_bit_rate(*member_rate);
    }
    rows.push_back({"Bond", member.name, state});
  }
}

void add_gids(Settings& rows, const Port& port) {
  if (!port.gids || port.gids->empty()) {
    rows.push_back({"GID", "table", {port.gids ? "empty" : ""}});
    return;
  }
  for (const GidEntry& entry : *port.gids) {
    rows.push_back({"GID",
                    fmt::format("index {}", entry.index),
                    {fmt::format("{}  {}  {}", entry.gid.text(), name_of(entry.type), entry.netdev)}});
  }
}

Span priority_setting(const Qos& qos, const analysis::PortActivity& activity, int priority) {
  std::vector<std::string> facts;
  const auto add_bit = [&](std::string_view what, std::optional<unsigned> mask) {
    if (mask) facts.push_back(fmt::format("{} {:<3}", what, on_or_off((*mask >> priority & 1) != 0)));
  };
  add_bit("PFC", qos.pfc_mask);
  add_bit("ECN", qos.ecn_sender_mask);
  Tone tone = Tone::Plain;
  for (const analysis::PauseTrend& pause : activity.pauses) {
    if (pause.priority != priority || !pause.share) continue;
    const char* who = pause.signal == Signal::RxPauseTime ? "paused by the network" : "pausing the network";
    facts.push_back(fmt::format("{} {}", who, format_percent(*pause.share)));
    if (*pause.share > 0) tone = Tone::Warning;
  }
  return {join(facts, "  "), tone};
}

void add_qos(Settings& rows, const PortView& view) {
  if (view.port().link_layer == LinkLayer::InfiniBand) return;
  const Qos qos = view.port().netdev ? view.port().netdev->qos : Qos();
  const std::size_t before = rows.size();
  for (int priority = 0; priority < kPriorities; ++priority) {
    Span value = priority_setting(qos, *view.activity, priority);
    if (!value.text.empty()) rows.push_back({"QoS", fmt::format("priority {}", priority), std::move(value)});
  }
  if (rows.size() == before) rows.push_back({"QoS", "PFC"});
  rows.push_back({"QoS", "global pause", {on_or_off(qos.global_pause)}});
  if (!qos.dscp_priority.empty()) rows.push_back({"QoS", "priority set by", {"DSCP"}});
  if (qos.forced_traffic_class) {
    rows.push_back({"QoS", "forced traffic class", {text_or_empty(qos.forced_traffic_class)}});
  }
}

void add_pci(Settings& rows, const PciFunction& pci) {
  const std::string parent = pci.parent_address.empty() ? "" : " of " + pci.parent_address;
  rows.push_back({"PCIe", "address", {pci.address + (pci.virtual_function ? ", a VF" + parent : "")}});
  Span link;
  if (pci.gigatransfers && pci.width) {
    link.text = fmt::format("{:g} GT/s x{}", *pci.gigatransfers, *pci.width);
    const auto max_speed = pci.max_gigatransfers.value_or(*pci.gigatransfers);
    const auto max_width = pci.max_width.value_or(*pci.width);
    if (*pci.gigatransfers < max_speed || *pci.width < max_width) {
      link = {fmt::format("{}, below the maximum of {:g} GT/s x{}", link.text, max_speed, max_width), Tone::Warning};
    }
  }
  rows.push_back({"PCIe", "link", link});
  rows.push_back({"PCIe", "NUMA node", {text_or_empty(pci.numa_node)}});
  Span acs;
  if (pci.acs_bridges) acs.text = pci.acs_bridges->empty() ? "off" : "on at " + join(*pci.acs_bridges, ", ");
  rows.push_back({"PCIe", "ACS redirect", acs});
}

void add_routing(Settings& rows, const PortView& view) {
  const Device& device = view.device();
  if (!device.routing) {
    const char* why = view.port().link_layer == LinkLayer::InfiniBand ? "set by the subnet manager"
                      : traits_of(device.driver).connectx             ? "not read; --registers reads it"
                                                                      : "";
    rows.push_back({"Routing", "adaptive routing", {why, Tone::Dim}});
    return;
  }
  const RoutingState& routing = *device.routing;
  rows.push_back(
      {"Routing",
       "adaptive routing",
       {fmt::format("{}{}{}", name_of(routing.adaptive_routing), routing.reason.empty() ? "" : ": ", routing.reason)}});
  for (const auto& [field, value] : routing.fields) rows.push_back({"Routing", field, {std::to_string(value)}});
}

void add_device(Settings& rows, const analysis::DeviceActivity& activity, const Thresholds& thresholds) {
  const Device& device = *activity.device;
  for (const analysis::Limit& limit : activity.limits) {
    const std::string whose = limit.pid ? fmt::format("pid {}", *limit.pid) : "device";
    rows.push_back({"Limit", limit.cgroup.empty() ? whose : limit.cgroup, describe(limit, thresholds)});
  }
  for (const ResourceKind kind : all_of_enum<ResourceKind>()) {
    const Resource& resource = device.resources[kind];
    if (!resource.used) continue;
    const std::string limit = resource.limit ? " of " + format_count(*resource.limit) : "";
    rows.push_back({"In use", std::string(name_of(kind)), {format_count(*resource.used) + limit}});
  }
  rows.push_back({"Device", "model", {std::string(trim(device.hca_type + " " + device.board_id))}});
  rows.push_back({"Device", "firmware", {device.firmware_version}});
  rows.push_back({"Device", "node GUID", {device.node_guid}});
}

Listing list_settings(const PageInput& input) {
  using Row = const Setting&;
  using Context = const CellContext&;
  const Table<Setting> table{
      {
          {{"TOPIC"}, [](Row r, Context) { return text_cell(r.topic, Tone::Dim); }},
          {{"SETTING"}, [](Row r, Context) { return text_cell(r.name); }},
          {{"VALUE", Layout::Prose, 40},
           [](Row r, Context) { return r.value.text.empty() ? text_cell("unknown", Tone::Dim) : Line{r.value}; }},
      },
      [](Row r) { return Subject{.name = fmt::format("{} {}", r.topic, r.name)}; },
      [](Row r, const PageInput&) { return r.value.text.empty() ? Document() : Document{{{r.name + "  "}, r.value}}; }};
  Settings rows;
  if (const std::optional<PortView> view = port_in_focus(input)) {
    add_link(rows, view->port());
    add_routing(rows, *view);
    if (view->device().pci) add_pci(rows, *view->device().pci);
    add_qos(rows, *view);
    add_gids(rows, view->port());
    add_device(rows, *view->device_activity, input.state.thresholds);
  }
  return {table, std::move(rows)};
}

void draw_settings(Region region, const PageInput& input, const TableView& table) {
  draw_port_heading(region, input);
  draw_table(region, input, table, {{"Settings", Tone::Strong}}, "");
}

}  // namespace

const PageSpec kSettingsPage{Page::Settings, "settings", "", list_settings, draw_settings};

}  // namespace rdmatop::tui
