#include "report/info_report.hpp"

#include <algorithm>
#include <set>

#include "catalog/drivers.hpp"
#include "catalog/readers.hpp"

namespace rdmatop::report {
namespace {

/// For each reader, whether its attempts gave a value: true, false or both.
using ReadOutcomes = std::map<Reader, std::set<bool>>;

void add_port_outcomes(const Port& port, ReadOutcomes& read) {
  const auto has = [&](CounterGroup group) {
    return std::ranges::any_of(port.counters, [&](const Counter& c) { return c.group == group && c.value; });
  };
  read[Reader::Counters].insert(has(CounterGroup::Port) || has(CounterGroup::Hardware));
  const bool infiniband = port.link_layer == LinkLayer::InfiniBand;
  for (const Cable& cable : port.cables()) {
    read[Reader::Links].insert(cable.why_missing(CablePart::BitErrors).empty());
    read[Reader::LinkRegisters].insert(cable.why_missing(CablePart::LastDown).empty());
    if (!cable.link_up) continue;
    read[Reader::Modules].insert(cable.module.has_value());
    read[infiniband ? Reader::Mad : Reader::Lldp].insert(cable.far_end.has_value());
  }
  if (port.link_layer != LinkLayer::Ethernet) return;
  read[Reader::Netdev].insert(port.netdev && port.netdev->mtu);
  read[Reader::Ethtool].insert(has(CounterGroup::Ethtool));
  read[Reader::Dcb].insert(port.netdev && port.netdev->qos.pfc_mask);
}

void add_device_outcomes(const Device& device, ReadOutcomes& read) {
  read[Reader::Netlink].insert(device.index.has_value());
  read[Reader::Resources].insert(device.resources[ResourceKind::Qp].used.has_value());
  read[Reader::Verbs].insert(device.resources[ResourceKind::Qp].limit.has_value());
  if (device.pci) read[Reader::PciConfig].insert(device.pci->acs_bridges.has_value());
  if (device.pci && !device.assignable) read[Reader::PciPath].insert(!device.pci->bridges.empty());
  if (traits_of(device.driver).connectx)
    read[Reader::Debugfs].insert(device.firmware.pages || device.firmware.create_qp_failures);
  for (const Port& port : device.ports) {
    if (port.has_own_link()) add_port_outcomes(port, read);
  }
}

}  // namespace

std::vector<ReaderAccess> reader_access(const Snapshot& snapshot) {
  ReadOutcomes read{{Reader::KernelLog, {snapshot.host.kernel_events.has_value()}}};
  if (snapshot.host.gpus.nvidia + snapshot.host.gpus.amd > 0) read[Reader::Gpus].insert(true);
  if (snapshot.has_blindspot(BlindspotKind::PidNamespace)) read[Reader::Processes].insert(false);
  for (const Device& device : snapshot.devices) {
    if (!device.management_only) add_device_outcomes(device, read);
    if (traits_of(device.driver).connectx) read[Reader::Devlink].insert(!snapshot.host.health.empty());
    if (device.firmware.refused_at_qps) read[Reader::TrialQp].insert(true);
    for (const Owner& owner : device.owners) {
      if (!owner.pid()) continue;
      read[Reader::Processes].insert(owner.process.uid.has_value());
      read[Reader::Mappings].insert(owner.process.mappings.has_value());
      read[Reader::NcclSettings].insert(!owner.process.nccl_settings_incomplete);
      read[Reader::Cgroups].insert(!owner.process.cgroup.empty() && !snapshot.has_blindspot(BlindspotKind::NoCgroups));
    }
  }
  std::vector<ReaderAccess> rows{
      {"sysfs", "the devices, and their ports' state, rate and GIDs", "the host's /sys, here or at --sysfs-root",
       snapshot.has_blindspot(BlindspotKind::NoSysfs) ? Access::Unavailable : Access::Works}};
  for (const ReaderSpec& spec : reader_specs()) {
    const std::set<bool>& outcomes = read[spec.reader];
    Access state = outcomes.empty() ? Access::NotTried : Access::Works;
    if (outcomes.contains(false)) state = outcomes.contains(true) ? Access::Partly : Access::Unavailable;
    if (snapshot.host.disabled_readers.contains(spec.reader)) state = Access::Disabled;
    rows.push_back({name_of(spec.reader), spec.gives, std::string(spec.needs), state, true});
  }
  return rows;
}

}  // namespace rdmatop::report
