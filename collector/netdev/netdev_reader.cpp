#include "collector/netdev/netdev_reader.hpp"

#include <net/if.h>

#include <algorithm>
#include <cerrno>

#include "catalog/counter_table.hpp"
#include "catalog/drivers.hpp"
#include "collector/netdev/access.hpp"
#include "collector/netdev/ethtool.hpp"
#include "collector/netdev/qos.hpp"
#include "collector/sysfs/values.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

constexpr Duration kQosPeriod = 1min, kQuietQosPeriod = 5min;

std::optional<bool> read_flag(const std::string& path, std::uint64_t mask = 1) {
  const auto number = read_number(path);
  return number ? std::optional((*number & mask) != 0) : std::nullopt;
}

bool counts_bytes(const std::string& driver, const Port& port) {
  return std::any_of(port.counters.begin(), port.counters.end(), [&](const Counter& counter) {
    const CounterSpec* spec = counter.value ? find_counter_spec(driver, counter.group, counter.name).spec : nullptr;
    return spec != nullptr && spec->signal == Signal::TxBytes;
  });
}

/// A bond has no statistics or DCB of its own; its members do.
std::vector<std::string> physical_interfaces(const Netdev& netdev) {
  std::vector<std::string> interfaces;
  interfaces.reserve(netdev.bond_members.size());
  for (const BondMember& member : netdev.bond_members) interfaces.push_back(member.name);
  return interfaces.empty() ? std::vector{netdev.name} : interfaces;
}

}  // namespace

void NetdevReader::read_link_state(Netdev& netdev) const {
  const std::string path = location_.interface_path(netdev.name);
  netdev.mtu = read_number(path + "/mtu");
  netdev.admin_up = read_flag(path + "/flags", IFF_UP);
  netdev.carrier = read_flag(path + "/carrier");
  netdev.carrier_up_count = read_number(path + "/carrier_up_count");
  netdev.carrier_down_count = read_number(path + "/carrier_down_count");
}

void NetdevReader::read_bond(const Device& device, int port, Netdev& netdev) const {
  constexpr std::uint64_t kFastestMegabits = 100'000'000;  // An unknown speed can read as 2^32 - 1.
  netdev.bond_members.clear();
  const std::string members = read_attribute(location_.interface_path(netdev.name) + "/bonding/slaves").value_or("");
  for (const std::string_view name : words(members)) {
    BondMember& member = netdev.bond_members.emplace_back(BondMember{std::string(name)});
    const std::string path = location_.interface_path(member.name);
    member.up = read_flag(path + "/flags", IFF_UP) == false ? false : read_flag(path + "/carrier");
    if (const auto state = read_attribute(path + "/operstate"); state && !member.up) member.up = *state == "up";
    const auto megabits =
        require_firmware_answers(location_, device.driver, port) ? read_number(path + "/speed") : std::nullopt;
    if (megabits && *megabits <= kFastestMegabits) member.rate_bits_per_second = *megabits * 1'000'000;
  }
}

void NetdevReader::read_statistics(NetdevReading& reading) const {
  for (const char* name : {"rx_bytes", "tx_bytes", "rx_packets", "tx_packets"}) {
    const auto value = read_number(location_.interface_path(reading.netdev.name) + "/statistics/" + name);
    if (value) reading.statistics.push_back({CounterGroup::Netdev, name, value, ReadProblem::None, mono_now()});
  }
}

Status NetdevReader::read_ethtool(const Device& device, int port, NetdevReading& reading, Heartbeat& progress) const {
  reading.ethtool.clear();
  Status status;
  for (const std::string& interface : physical_interfaces(reading.netdev)) {
    progress.beat();
    TRY(require_firmware_answers(location_, device.driver, port));
    auto counters = read_ethtool_counters(interface, device.driver);
    if (!counters && counters.error().errno_value != EOPNOTSUPP) status = counters.error();
    for (Counter& counter : std::move(counters).value_or({})) {
      if (interface != reading.netdev.name) counter.member = interface;
      reading.ethtool.push_back(std::move(counter));
    }
  }
  return status;
}

Status NetdevReader::read_qos(const Device& device, int port, bool ask_kernel, Netdev& netdev) const {
  const std::string interface = physical_interfaces(netdev).front();
  Qos qos;
  if (ask_kernel && location_.enabled(Reader::Ethtool)) {
    TRY(require_firmware_answers(location_, device.driver, port));
    qos.global_pause = read_global_pause(interface);
  }
  if (ask_kernel && location_.enabled(Reader::Dcb)) {
    TRY(require_firmware_answers(location_, device.driver, port));
    query_dcb(interface, qos);
  }
  netdev.qos = std::move(qos);
  read_ecn(location_.interface_path(interface), netdev.qos);
  netdev.qos.forced_traffic_class = parse_forced_traffic_class(
      read_attribute(location_.path + "/tc/" + std::to_string(port) + "/traffic_class").value_or(""));
  return {};
}

Status NetdevReader::read(const Device& device, const Demand& demand, Heartbeat& progress) {
  const bool slow = slow_.due(slow_period(demand)) || demand.every_counter;
  const bool qos_due = demand.host_checks && qos_.due(demand.quiet_interval ? kQuietQosPeriod : kQosPeriod);
  // ethtool on a VF has hung during NCCL runs, and would only repeat its parent's pause counters.
  const bool physical = !(device.pci && (device.pci->virtual_function || device.pci->sub_function));
  if (slow) ethtool_status_ = {};
  for (const Port& port : device.ports) {
    if (!applies_to(port)) {
      readings_.erase(port.number);
      continue;
    }
    NetdevReading& reading = readings_[port.number];
    const bool fresh = reading.netdev.name != port.netdev->name;
    if (fresh) reading = {.netdev = {.name = port.netdev->name}};
    read_link_state(reading.netdev);
    reading.statistics.clear();
    if (location_.enabled(Reader::Counters) && !counts_bytes(device.driver, port)) read_statistics(reading);
    if (slow || fresh) {
      read_bond(device, port.number, reading.netdev);
      const bool ours = is_our_interface(location_, reading.netdev.name);
      reading.in_other_namespace = location_.live && !ours;
      const Status counted = ours && physical && location_.enabled(Reader::Ethtool)
                                 ? read_ethtool(device, port.number, reading, progress)
                                 : Status();
      if (!counted) ethtool_status_ = counted;
    }
    if (qos_due || (fresh && demand.host_checks)) {
      const Status asked =
          read_qos(device, port.number, physical && is_our_interface(location_, reading.netdev.name), reading.netdev);
      if (!asked) ethtool_status_ = asked;
    }
  }
  return ethtool_status_;
}

}  // namespace rdmatop::collector
