#include "catalog/readers.hpp"

namespace rdmatop {

std::span<const ReaderSpec> reader_specs() {
  using enum FindingId;
  using R = Reader;
  // clang-format off
  static const std::vector<ReaderSpec> specs{
      {R::Counters, "port counters and hw_counters", "a driver that has counters, and permission to read them", {}, {},
       {PacketLoss, AckTimeout, RetryExceeded, CompletionErrors, ReceiverNotReady, Congestion, LinkFlap, LinkErrors, CounterSaturated}},
      {R::Netlink, "RDMA netlink: resources and bound counters",
       "Linux 4.16 or later, and the network namespace that has the device", {R::Resources}},
      {R::Resources, "QPs, CQs, MRs and their owners", "RDMA netlink", {R::Processes}, {QpGrowth},
       {QpExhaustion, QpErrorState}},
      {R::Verbs, "max_qp and the MTU of InfiniBand ports", "access to /dev/infiniband, and ibverbs-providers",
       {R::TrialQp}},
      {R::Netdev, "the netdev's MTU, carrier, bond and ECN settings",
       "the host's network namespace (docker: --network=host; Kubernetes: hostNetwork)", {R::Ethtool, R::Dcb, R::Lldp}, {},
       {LinkDegraded}},
      {R::Ethtool, "pause, discard and PHY counters", "a driver with these counters, on a physical function in this network namespace", {},
       {QosMismatch}, {Congestion, PfcStorm, LinkErrors}},
      {R::Dcb, "PFC and the DSCP map", "a driver with DCB, on a physical function in this network namespace", {},
       {QosMismatch}},
      {R::Processes, "each owner's PID, name, job and memlock limit",
       "the host's PID namespace (docker: --pid=host; Kubernetes: hostPID)", {R::Mappings, R::NcclSettings, R::Cgroups, R::Names},
       {MemlockLimit}},
      {R::Mappings, "each owner's number of memory mappings", "root or CAP_SYS_PTRACE, for other users' processes", {},
       {MapCountLimit}},
      {R::NcclSettings, "each owner's NCCL_IB_TC, NCCL_IB_SL and NCCL_IB_GID_INDEX",
       "root, or CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, for other users' processes", {}, {},
       {QosMismatch, GidUnusable}},
      {R::Cgroups, "each owner's rdma.max and rdma.current", "the host's /sys/fs/cgroup and cgroup namespace", {},
       {CgroupLimit}},
      {R::KernelLog, "link, firmware, heat and PCIe events from /dev/kmsg", "root or CAP_SYSLOG, and access to /dev/kmsg", {},
       {}, {FirmwareFault, HighTemperature, CableError, PcieErrors}},
      {R::Debugfs, "mlx5's failed CREATE_QP commands, DEVX QPs and firmware pages",
       "root or CAP_DAC_READ_SEARCH, and debugfs mounted at /sys/kernel/debug", {R::TrialQp}},
      {R::PciConfig, "ACS between each NIC and the GPUs on its PCIe switch", "root or CAP_SYS_ADMIN", {}, {AcsEnabled}},
      {R::Gpus, "GPUs and their peer-memory modules", "/sys/bus/pci", {}, {GpudirectMissing}},
      {R::Devlink, "firmware errors, from devlink's health reporters",
       "a driver with health reporters, and the host's network namespace", {}, {}, {FirmwareFault}},
      {R::TrialQp, "whether a NIC that has refused a QP is still full, by creating one", "the debugfs and verbs readers"},
      {R::Names, "each owner's user, pod and Slurm array task by name",
       "the host's user database; for pods, /var/log/containers or /var/log/pods"},
      {R::PciPath, "the speed and AER counts of each PCIe link above a NIC", "the host's /sys/devices", {}, {},
       {PcieErrors, LinkDegraded}},
      {R::Links, "each cable's bit errors, and why its link is down", "on Ethernet, a driver with FEC statistics; on InfiniBand, link_registers",
       {R::Modules, R::LinkRegisters, R::Lldp, R::Mad}, {HighBer}},
      {R::Modules, "each module's serial number, temperature and light",
       "on Ethernet, Linux 5.13 and root or CAP_NET_ADMIN; on InfiniBand, link_registers", {}, {WeakLight}},
      {R::LinkRegisters, "the FEC histogram and why a link last went down; on InfiniBand, modules and bit errors too",
       "a ConnectX, root, and mlxreg (MFT) or mstreg (mstflint) in PATH"},
      {R::Lldp, "the switch port of each Ethernet cable", "a running lldpd, and permission to run lldpcli"},
      {R::Mad, "the switch port of each InfiniBand cable, and its counters",
       "libibmad, and access to /dev/infiniband/umad*, which is root's"},
  };
  // clang-format on
  return specs;
}

ReaderSet with_dependent_readers(std::span<const Reader> disabled) {
  ReaderSet all(disabled.begin(), disabled.end());
  for (const ReaderSpec& spec : reader_specs()) {
    if (all.contains(spec.reader)) all.insert(spec.feeds.begin(), spec.feeds.end());
  }
  return all;
}

}  // namespace rdmatop
