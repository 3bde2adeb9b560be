#pragma once

#include <set>

#include "core/named_enum.hpp"

namespace rdmatop {

/// A part of the collector that --disable turns off. catalog/readers.cpp describes each.
enum class Reader {
  Counters,
  Netlink,
  Resources,
  Verbs,
  Netdev,
  Ethtool,
  Dcb,
  Processes,
  Mappings,
  NcclSettings,
  Cgroups,
  KernelLog,
  Debugfs,
  PciConfig,
  Gpus,
  Devlink,
  TrialQp,
  Names,
  PciPath,
  Links,
  Modules,
  LinkRegisters,
  Lldp,
  Mad,
};
constexpr auto enum_names(Reader) {
  return names("counters", "netlink", "resources", "verbs", "netdev", "ethtool", "dcb", "processes", "mappings",
               "nccl_settings", "cgroups", "kernel_log", "debugfs", "pci_config", "gpus", "devlink", "trial_qp",
               "names", "pci_path", "links", "modules", "link_registers", "lldp", "mad");
}

using ReaderSet = std::set<Reader>;

}  // namespace rdmatop
