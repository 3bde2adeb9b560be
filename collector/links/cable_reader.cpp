#include "collector/links/cable_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "catalog/counter_table.hpp"
#include "catalog/drivers.hpp"
#include "collector/links/ethtool_link.hpp"
#include "collector/links/module_memory.hpp"
#include "collector/netdev/access.hpp"
#include "collector/netdev/ethtool.hpp"
#include "core/pci_address.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {

struct CableReader::Target {
  const DeviceLocation& location;
  const Device& device;
  const Port& port;
  std::string interface;  ///< Empty on InfiniBand.
  bool counts_only = false;

  Status require(Reader reader) const {
    return location.enabled(reader) ? Status() : Error{fmt::format("the {} reader is disabled", name_of(reader))};
  }
  Status require_physical() const {
    if (traits_of(device.driver).software) return Error{"a software device has none"};
    if (device.pci && (device.pci->virtual_function || device.pci->sub_function))
      return Error{"only the physical function can read it"};
    return {};
  }
  Status require_firmware() const { return require_firmware_answers(location, device.driver, port.number); }

  Result<EthtoolLink> open_ethtool() const {
    TRY(require_physical());
    TRY(require(Reader::Ethtool));
    if (!is_our_interface(location, interface)) return Error{"its interface is not in this network namespace"};
    TRY(require_firmware());
    return EthtoolLink::open(interface);
  }

  /// The register tool writes to PCI configuration space, so it is only ever given a function of this ConnectX.
  Result<std::string> register_address(bool any_tree) const {
    TRY(require_physical());
    TRY(require(Reader::LinkRegisters));
    if (!traits_of(device.driver).connectx || !device.pci) return Error{"only a ConnectX has the register for it"};
    if (!location.live && !any_tree) return Error{"the registers of a copied sysfs cannot be read"};
    TRY(require_firmware());
    if (!port.netdev || port.netdev->bond_members.empty()) return device.pci->address;
    const std::string member(base_name(read_link(location.interface_path(interface) + "/device").value_or("")));
    if (is_pci_address(member) && card_of({member}) == card_of(*device.pci)) return member;
    return Error{"this member of the bond is on another card"};
  }
};

namespace {

std::string why_no_module(const Error& error) {
  switch (error.errno_value) {
    case 0: return error.message;
    case EPERM: return "it needs root or CAP_NET_ADMIN";
    case EOPNOTSUPP: return "the driver cannot read modules, or Linux is older than 5.13";
    default: return "none is plugged in, or it does not answer: " + errno_text(error.errno_value);
  }
}

/// mlx5 has the errors after FEC and those of each lane only among its own statistics.
void add_connectx_bit_errors(const std::vector<Counter>& counters, const std::string& driver, CableCounts& counts) {
  counts.lane_errors.clear();
  for (const Counter& counter : counters) {
    const CounterSpec& spec = *find_counter_spec(driver, counter.group, counter.name).spec;
    if (spec.signal == Signal::FecCorrected) counts[CableCount::RawErrors] = counter.value;
    if (spec.signal == Signal::FecUncorrected) counts[CableCount::EffectiveErrors] = counter.value;
    if (spec.name == "rx_err_lane_{}_phy") counts.lane_errors.push_back(counter.value.value_or(0));
  }
}

/// The lower half of the port's first GID.
std::optional<std::uint64_t> port_guid(const Port& port) {
  if (!port.gids || port.gids->empty() || port.gids->front().index != 0) return std::nullopt;
  std::uint64_t guid = 0;
  for (const std::uint8_t byte : std::span(port.gids->front().gid.bytes).last(sizeof guid)) guid = guid << 8 | byte;
  return guid;
}

void remember_far_end(std::span<const Cable> before, Cable& cable) {
  const auto earlier = std::ranges::find(before, cable.member, &Cable::member);
  if (cable.far_end || earlier == before.end() || !earlier->far_end) return;
  cable.far_end = earlier->far_end;
  cable.far_end->remembered = true;
}

}  // namespace

void CableReader::read_ethtool(const Target& target, Cable& cable) {
  Result<EthtoolLink> link = target.open_ethtool();
  if (!link) {
    for (const CablePart part : {CablePart::Module, CablePart::BitErrors, CablePart::Histogram})
      cable.lacks(part, link.error().message);
    return;
  }
  std::ignore = link->read_fec_statistics(cable.counts);
  if (traits_of(target.device.driver).connectx && target.require_firmware()) {
    if (const auto counters = read_ethtool_counters(target.interface, target.device.driver))
      add_connectx_bit_errors(*counters, target.device.driver, cable.counts);
  }
  cable.read_at = mono_now();
  if (!cable.counts[CableCount::RawErrors]) cable.lacks(CablePart::BitErrors, "the driver counts no corrected bits");
  if (target.counts_only) return;
  if (!cable.link_up && target.require_firmware()) cable.down_reason = link->down_reason();
  const Result<Module> module =
      decode_module([&](unsigned page, unsigned offset, unsigned length) -> Result<std::string> {
        progress_.beat();
        TRY(target.require(Reader::Modules));
        TRY(target.require_firmware());
        return link->read_module(page, offset, length);
      });
  if (module) cable.module = *module;
  if (!module) cable.lacks(CablePart::Module, why_no_module(module.error()));
}

void CableReader::read_registers(const Target& target, Cable& cable) {
  using enum CablePart;
  const bool infiniband = target.port.link_layer == LinkLayer::InfiniBand;
  std::set<CablePart> parts;
  if (infiniband) parts.insert(BitErrors);
  if (cable.counts.histogram.empty()) parts.insert(Histogram);
  if (!target.counts_only) parts.insert(LastDown);
  if (!target.counts_only && infiniband) {
    const Status wanted = target.require(Reader::Modules);
    if (wanted) parts.insert(Module);
    if (!wanted) cable.lacks(Module, wanted.error().message);
  }
  const Result<std::string> address = target.register_address(jobs_.registers_of_any_tree);
  for (const CablePart part : parts) address ? cable.has(part) : cable.lacks(part, address.error().message);
  if (address && jobs_.read_link_registers) jobs_.read_link_registers(*address, parts, cable);
}

void CableReader::read_lldp(const Target& target, Cable& cable) {
  const auto mac_in = [&](const std::string& root) {
    return read_attribute(root + "/class/net/" + target.interface + "/address").optional();
  };
  const auto far_end = [&]() -> Result<FarEnd> {
    TRY(target.require(Reader::Lldp));
    if (target.interface.empty()) return Error{"the port has no interface here"};
    if (const auto copied = mac_in(target.location.sysfs_root);
        !target.location.live && copied && copied != mac_in("/sys"))
      return Error{"this sysfs is another host's"};
    if (!neighbours_) neighbours_ = read_lldp_neighbours();
    const LldpNeighbours& heard = TRY(*neighbours_);
    const auto found = heard.find(target.interface);
    if (found == heard.end() && !cable.link_up) return Error{"the link is down"};
    if (found == heard.end())
      return Error{"lldpd has heard no neighbour; the switch may send no LLDP, or the NIC's firmware may keep it"};
    if (!found->second) return Error{"lldpd has heard several neighbours"};
    return *found->second;
  }();
  if (far_end) cable.far_end = *far_end;
  if (!far_end) cable.lacks(CablePart::FarEnd, far_end.error().message);
}

void CableReader::read_infiniband_far_end(const Target& target, Cable& cable) {
  const Status asked = cable.link_up ? target.require(Reader::Mad) : Error{"the link is down"};
  for (const CablePart part : {CablePart::FarEnd, CablePart::FarCounters})
    asked ? cable.has(part) : cable.lacks(part, asked.error().message);
  if (asked && jobs_.query_far_end) jobs_.query_far_end(target.device, target.port, cable);
  if (cable.far_end || !jobs_.topology) return;
  const auto listed = jobs_.topology->find(port_guid(target.port).value_or(0));
  if (listed != jobs_.topology->end()) {
    cable.far_end = listed->second;
  } else {
    cable.lacks(CablePart::FarEnd, cable.why_missing(CablePart::FarEnd) + ", and --topology does not list this port");
  }
}

void CableReader::read_cable(const Target& target, Cable& cable) {
  cable.read_at = mono_now();
  if (target.port.link_layer == LinkLayer::InfiniBand) {
    read_infiniband_far_end(target, cable);
  } else {
    if (!target.counts_only) read_lldp(target, cable);
    progress_.beat();
    read_ethtool(target, cable);
  }
  progress_.beat();
  read_registers(target, cable);
}

std::vector<Cable> CableReader::read(const DeviceLocation& location, const Device& device, const Port& port,
                                     std::span<const Cable> before, bool counts_only) {
  // An InfiniBand link carries queries before a subnet manager has made it active.
  std::vector<BondMember> members{{.up = port.state != PortState::Down && port.state != PortState::Unknown}};
  if (port.netdev && !port.netdev->bond_members.empty()) members = port.netdev->bond_members;
  std::vector<Cable> cables;
  for (const BondMember& member : members) {
    const auto earlier = std::ranges::find(before, member.name, &Cable::member);
    const Target target{location, device, port, member.name.empty() && port.netdev ? port.netdev->name : member.name,
                        counts_only && earlier != before.end()};
    Cable cable = target.counts_only ? *earlier : Cable{.member = member.name, .link_up = member.up.value_or(true)};
    cable.counts = {};
    read_cable(target, cable);
    remember_far_end(before, cable);
    if (before.empty() && !cable.link_up && !cable.far_end && jobs_.recorded_cables)
      remember_far_end(jobs_.recorded_cables(device, port), cable);
    if (cable.far_end) cable.has(CablePart::FarEnd);
    cables.push_back(std::move(cable));
  }
  return cables;
}

}  // namespace rdmatop::collector
