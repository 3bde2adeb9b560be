#include "catalog/symptoms.hpp"

#include <fmt/args.h>

#include "catalog/drivers.hpp"
#include "core/units.hpp"

namespace rdmatop {
namespace {

constexpr bool kAlertsAsNote = true, kInvolvesPeer = true, kLocal = false;

// clang-format off
constexpr FindingInfo kFindings[] = {
    {FindingId::FirmwareFault, FindingKind::Failure, "Firmware fault", "adapter_failure",
     "The NIC's firmware failed, stalled or reported a syndrome. A fatal error ends every QP on the NIC, even if the "
     "driver then recovers it.",
     "From devlink's health reporters and the kernel log, for {fault_seconds}. Critical for a fatal error, for a "
     "stall, and for command timeouts on a device that does not answer; and for as long as the NIC has not recovered. "
     "Any other error is a warning and no reason to drain, as is one whose time only the kernel log would tell."},
    {FindingId::HighTemperature, FindingKind::Degradation, "NIC or transceiver too hot", "overheating",
     "The NIC's chip or its transceiver is too hot.",
     "A warning for {fault_seconds} after such a line in the kernel log, while module_high_temp rises, or while the "
     "module is at its own warning limit. Where only its alarm limit is known that is 5 degrees lower, and where "
     "neither is, {module_celsius}. Critical at the alarm limit."},
    {FindingId::CableError, FindingKind::Failure, "Cable or transceiver error", "link_fault",
     "The NIC has reported a cable or transceiver that is shorted, unreadable, unsupported or drawing too much power.",
     "A warning for {fault_seconds} after such a line in the kernel log, unless a cable was plugged in later; or "
     "while the driver's count of such errors rises. It is a reason to drain only if the port is down."},
    {FindingId::PcieErrors, FindingKind::Degradation, "PCIe errors", "adapter_failure pcie_signal slot_power",
     "A PCIe link between the NIC and its root port has had errors, or its slot advertises too little power.",
     "From the kernel log and the AER counts, for {fault_seconds}. Critical for a fatal error, and a warning for "
     "another uncorrected one, or for {pcie_corrected_rate} corrected errors a second. Fewer of those, the slot's "
     "power, and a non-fatal error of a bridge, which may be another device's, are notes: healthy servers have them."},
    {FindingId::QpExhaustion, FindingKind::Job, "Device running out of QPs", "qp_limit",
     "The device is close to its QP limit, or its firmware has refused to create a QP. The PID is that of the "
     "largest owner.",
     "A warning from {ceiling_warning} of the limit, and critical from {ceiling_critical}. The limit is max_qp, "
     "--max-qp, or the count at which a trial creation was refused. Critical at any count if the firmware has just "
     "refused CREATE_QP for lack of resources or got no host memory, or if the driver's count of failed creations "
     "rose. An mlx5 device that advertises more than {proven_qps} QPs is also a warning near that number. Refusals, "
     "the trial and DEVX QPs need mlx5's debugfs."},
    {FindingId::QpGrowth, FindingKind::Job, "QP count keeps growing", "qp_leak",
     "A process has gained QPs steadily and has not levelled off. A job that is connecting looks the same at first.",
     "An owner gains at least {growth_qps} QPs, spread over every third of the window or every fifth of the last 5 "
     "to 15 minutes. It is a note until it has lasted for {leak_seconds} or filled half of the limit, and while the "
     "limit is more than {growth_warning_seconds} away. Otherwise a warning, or critical when the limit is less than "
     "{growth_critical_seconds} away."},
    {FindingId::QpErrorState, FindingKind::Traffic, "QPs in the error state", "earlier_error",
     "A process has QPs in ERR or SQE. Their work requests are flushed, and the job has usually failed or hung.",
     "At least {error_qps} such QP of one owner, among those listed within --qp-budget, or a request that a peer "
     "refused. Kernel clients' QPs are left out, since they use that state to drain."},
    {FindingId::CgroupLimit, FindingKind::Job, "Near the rdma cgroup's limit", "cgroup_limit",
     "A cgroup is close to its rdma.max. At the limit, creating any verbs object fails with EAGAIN.",
     "A warning from {ceiling_warning} of the limit, in an owner's cgroup or one above it. Critical from "
     "{ceiling_critical}, except for hca_handle."},
    {FindingId::MemlockLimit, FindingKind::Job, "Near the locked-memory limit", "memlock_limit",
     "A process has pinned nearly all that RLIMIT_MEMLOCK allows. Registering memory, and on hardware creating a "
     "QP, then fails with ENOMEM.",
     "A warning when VmPin is {ceiling_warning} of the soft limit, when one more region of average size would not "
     "fit, or when the limit is below {memlock_least_bytes}. Critical from {ceiling_critical}. Never for a process "
     "with CAP_IPC_LOCK."},
    {FindingId::MapCountLimit, FindingKind::Job, "Near vm.max_map_count", "map_count_limit",
     "A process is close to vm.max_map_count. Mapping memory then fails with ENOMEM. On Soft-RoCE a QP takes two "
     "mappings, so the default allows about 32,700 QPs.",
     "A warning from {ceiling_warning} of the limit, and critical from {ceiling_critical}."},
    {FindingId::VerbFailed, FindingKind::Job, "A verb was refused",
     "cgroup_limit memlock_limit qp_limit uar_limit mkey_limit object_limit unsupported_request message_too_large "
     "no_route wrong_gid wrong_nic link_type_mismatch no_gpudirect adapter_failure",
     "The kernel or the firmware refused a process's request, such as to create or connect a QP. The job has probably "
     "failed to start.",
     "With --trace. A warning where the trace proves the cause, which the view and the exporter keep for two minutes. Any other failure to open a device, to create or "
     "connect a QP, to create a CQ or to register memory is a note, since libraries test for features that way. So is "
     "a connection that succeeds when it is tried again."},
    {FindingId::PacketLoss, FindingKind::Traffic, "Packets lost or reordered",
     "fabric_loss reordering slow_receiver fabric_congestion",
     "Sequence errors or drops are high for the traffic. One port's counters cannot tell loss from reordering.",
     "At least {loss_events} sequence NAKs (sender), gaps (receiver) or drops by the NIC, and {loss_ratio} of the "
     "packets. Where the driver counts no NAKs, {resend_ratio} of the packets retransmitted. Critical from "
     "{loss_critical_ratio}.",
     2min},
    {FindingId::AckTimeout, FindingKind::Traffic, "ACK timeouts", "peer_down fabric_loss mtu_mismatch",
     "The sender gets no ACK in time and sends again. Its packets or the ACKs are lost, or the peer is gone.",
     "At least {timeout_events} timeouts and {timeout_ratio} of the packets sent, counting mlx5's adaptive "
     "retransmissions; or {stall_events} of mlx5's real timeouts at any traffic; or, at a hardware receiver, "
     "{resend_ratio} of the packets received twice. Critical at any ratio once nothing comes back. Soft-RoCE's "
     "timer also fires on a healthy link, so it needs {software_timeout_ratio} of the packets and "
     "{software_timeout_rate} timeouts a second, or twenty times that ratio; on a host short of CPU, light ACK "
     "loss can stay below that.",
     2min},
    {FindingId::RetryExceeded, FindingKind::Traffic, "Retries exhausted", "peer_down fabric_loss",
     "A peer answered none of the retries, and a QP failed with status 12. The job has probably died.",
     "Any increase of the driver's counter is critical. On EFA, whose unresponsive_remote_events does not mean "
     "that a request failed, it is a warning."},
    {FindingId::CompletionErrors, FindingKind::Traffic, "Work requests failed",
     "peer_down fabric_loss bad_memory_access acs_enabled",
     "A work request completed with an error, which ends its QP. With ACK timeouts it is most likely status 12; "
     "without, most likely a protection or length error. The job's log has the status.",
     "Critical when the completion errors rise by more than the flushes, the exhausted retries and the requests that "
     "a peer refused. Before Linux 6.11 mlx5 does not count exhausted retries, and this is their only sign. "
     "Failures without timeouts are a note if they come in the sample in which a process ends, after running for 5 s "
     "or more: the kernel removes a killed job's MRs before its QPs."},
    {FindingId::ReceiverNotReady, FindingKind::Job, "Receiver not ready", "receiver_stalled",
     "Messages arrive before the application has posted receives for them. The network is not at fault.",
     "At least {rnr_events} RNR NAKs, sent or received, and {rnr_ratio} of the packets. Critical only if the RNR "
     "retries ran out (status 13): mlx5's rnr_nak_retry_err is recoverable, despite its name.",
     2min},
    {FindingId::Congestion, FindingKind::Traffic, "Congestion", "fabric_congestion slow_receiver",
     "ECN marks, congestion notifications (CNPs), pause frames or waits for credit are slowing the port.",
     "At least {congestion_events} events, with ECN marks on {ecn_ratio} of the packets, CNPs for {cnp_ratio} of "
     "them (less those of slow restart), or {wait_ratio} ticks of port_xmit_wait for each word sent, while the "
     "port moves less than {slowed_share} of its rate. That is a warning at five times those ratios, or if another "
     "port moves twice as much, and otherwise a note. A warning too when a priority is paused for {pause_share} of "
     "the time.",
     10min},
    {FindingId::PfcStorm, FindingKind::Failure, "Pause storm", "slow_receiver fabric_congestion",
     "A priority is paused most of the time, which stalls all traffic on it. Follow the pauses to the port that "
     "sends them and receives none, and enable the switches' PFC watchdog.",
     "Paused for {storm_share} of the time in either direction, or the NIC's pause watchdog acted. Always critical."},
    {FindingId::LinkDown, FindingKind::Failure, "Link down", "link_fault interface_down no_subnet_manager unused_port",
     "A port is not active.",
     "Critical if the port was seen up, has carried traffic, has gone down before, has had a carrier, or waits for "
     "a subnet manager. A port with no sign of use is a note, or a warning if the same port is up on all other "
     "cards of that model and there are at least {cabled_siblings} of them. While no process has a QP on it, a VF or "
     "SF of this host is a note, and so is a port that was set down before the watch."},
    {FindingId::LinkFlap, FindingKind::Failure, "Link flapping", "link_fault",
     "A link went down and came back. QPs whose retries ran out in that time have failed.",
     "From the link-down counter, the interface's carrier counts and the port's state. Once is a warning. Twice "
     "within {flap_seconds} is critical. `doctor` also counts the outages in the past day of the history: {drain_outages} "
     "are critical, and fewer are no reason to drain. Without a history, a total of {old_link_downs} is a note."},
    {FindingId::LinkErrors, FindingKind::Failure, "Physical errors", "link_fault fabric_loss",
     "Damaged packets or symbols are arriving at either end of the cable, or the link is retraining.",
     "At least {link_error_events} symbol, CRC, ICRC or uncorrected FEC errors, or any link recovery or integrity "
     "error. On InfiniBand, the same at the switch port. Also symbol errors at {steady_error_times} separate times "
     "in an hour of unbroken link, until 15 minutes pass without one. Those, and the switch's, are a reason to drain "
     "from {symbol_errors_an_hour}. Corrected FEC errors are normal. ICRC errors alone may come from any hop. "
     "In `doctor` without a history, a total of {old_link_errors} is a note."},
    {FindingId::HighBer, FindingKind::Degradation, "Bit errors near what FEC can correct", "link_fault",
     "The link is up, but its signal is poor or getting worse. Such a link often drops later.",
     "Between the last two readings of the cable. A warning for a raw bit error ratio of {raw_ber_limit}; for one of "
     "{raw_ber} that is {raw_ber_growth} times the lowest since the link came up; for {fec_tail_codewords} codewords "
     "in one FEC bin from 7 up; or on InfiniBand for a ratio after FEC of {effective_ber}, from at least 100 errors. "
     "A steady ratio between the first two is a note. Never a reason to drain.",
     10min},
    {FindingId::WeakLight, FindingKind::Degradation, "Weak light", "dirty_fiber bad_module",
     "A lane of a link that is up receives or sends less light than its module allows.",
     "A warning below the module's own warning limit, or within {light_margin_db} dB of its alarm limit. A lane "
     "at -30 dBm or less is taken to be unused.",
     10min},
    {FindingId::LinkDegraded, FindingKind::Degradation, "Link slower than it should be",
     "slow_link bond_member_down slow_pcie slower_slot slower_fabric",
     "The port, its bond or its PCIe link runs below its normal rate.",
     "The rate is below the port's earlier rate, an InfiniBand link has one lane, a plane or a bond member is down, "
     "or a PCIe link between the NIC and its root port is below what both its ends support. A rate below that of most "
     "ports of the same model is a note, unless they share a subnet prefix other than the default. PCIe is a note too "
     "if it still carries the port's rate and no card of that model has a faster path, or if the slot itself is slower.",
     5min},
    {FindingId::CounterSaturated, FindingKind::Visibility, "Counter stuck at its maximum", "counter_saturated",
     "A counter has stopped counting, so new events of its kind cannot be seen.",
     "From the counter's value and width. Always a note. port_xmit_wait is left out: a second of waiting fills it.",
     5min, kAlertsAsNote},
    {FindingId::MtuMismatch, FindingKind::Setting, "MTU differs between ports", "mtu_mismatch",
     "Ports of the same model and speed have different RDMA MTUs, or the switch port's is below ours. Small messages "
     "pass, and large ones can be dropped.",
     "On the ports that differ from the majority; in a tie, on those with the smaller MTU. Also where the largest "
     "frame that the switch announces by LLDP is below the interface's MTU; that is a note if RDMA packets still "
     "fit. Other hosts are not seen.",
     5min},
    {FindingId::GidUnusable, FindingKind::Setting, "No usable GID", "no_ip_address wrong_gid unused_port",
     "A RoCE port has no routable RoCE v2 address, or a job asks for a GID index that is not one. Indexes move "
     "when addresses change.",
     "An active port has only link-local GIDs, and a process has QPs on it or at least two ports of its model and "
     "rate all have an address; otherwise that is a note. Only the second is a reason to drain. Also when an owner's "
     "NCCL_IB_GID_INDEX names no routable GID.",
     2min},
    {FindingId::ArMismatch, FindingKind::Setting, "Adaptive routing differs between NICs", "ar_mismatch",
     "Adaptive routing is on for some NICs of this host and off for others.",
     "With --registers, on the NICs that differ from the majority; in a tie, on those that are off.",
     10min},
    {FindingId::ConfigDrift, FindingKind::Setting, "Differs from the expected state", "config_drift",
     "A NIC's rate, link layer, MTU, firmware, PCIe link, adaptive routing, PFC or trust is not the expected one.",
     "Only with the --expect options, or their keys in the configuration, on NICs and their active data ports. A "
     "warning, and a reason to drain unless the only difference is a faster link.",
     5min},
    {FindingId::QosMismatch, FindingKind::Setting, "Traffic on a priority without PFC or ECN", "qos_mismatch",
     "The job's traffic class maps to a priority that lacks the PFC or ECN that the NIC has on others.",
     "From the driver's forced traffic class or the owner's NCCL_IB_TC, through the NIC's DSCP map; where DSCP is "
     "not trusted, from NCCL_IB_SL. ECN with no PFC at all is taken to be intended. With no class in the job's "
     "settings it is a note, since the job may set one in another way. It is a note too where the DSCP has no "
     "entry, since the firmware's own map is then assumed to be DSCP / 8.",
     5min},
    {FindingId::AcsEnabled, FindingKind::Setting, "PCIe ACS redirects GPU traffic", "acs_enabled",
     "A PCIe switch sends traffic between the NIC and a GPU through the CPU, which slows or breaks GPUDirect RDMA.",
     "From the ACS control bits of the ports between the NIC and each GPU on its switch, as root. Not checked on a "
     "host with Data Direct, which needs ACS on: use rdma-core's `rdma_topo check` there.",
     5min},
    {FindingId::GpudirectMissing, FindingKind::Setting, "GPUDirect RDMA unavailable", "no_gpudirect",
     "The host has GPUs, but neither a peer-memory module nor DMA-BUF, so data is copied through host memory.",
     "A warning when both are known to be missing, and a note when DMA-BUF is unknown.",
     5min},
    {FindingId::DeviceMissing, FindingKind::Failure, "Device missing", "adapter_failure",
     "A device has disappeared, or there are fewer than expected.",
     "From the second sample without the device, until it returns under any name or {missing_seconds} has passed. "
     "Only --expect-devices finds one that was gone before rdmatop started. It counts NICs: not this host's VFs "
     "and SFs, SMI devices or management functions. Critical, except for a VF or SF of this host, which may have been given to a "
     "container."},
    {FindingId::LimitedVisibility, FindingKind::Visibility, "rdmatop cannot see everything",
     "restricted adapter_failure",
     "A mount, a namespace, a permission or a stuck device hides something, so some checks did not run.",
     "A warning for a device that does not answer, a missing /sys, no RDMA netlink, or a PID or network namespace "
     "that hides owners or counters. A note when other users' processes cannot be read, or VFs are in other "
     "network namespaces.",
     2min},
};

constexpr ProbeFailureInfo kProbeFailures[] = {
    {ProbeFailure::NotSupported, "",
     "The device does not have this transport or operation. It is not a failure."},
    {ProbeFailure::PortDown, "link_fault no_subnet_manager",
     "The port is not ACTIVE, or went down during the probe."},
    {ProbeFailure::GidUnusable, "wrong_gid no_ip_address",
     "The GID is empty or refused, the two ends' GIDs are of different kinds, or it is link-local and nothing "
     "arrives."},
    {ProbeFailure::LinkTypeMismatch, "link_type_mismatch", "One end is InfiniBand and the other Ethernet."},
    {ProbeFailure::NoRoute, "no_route",
     "The kernel has no route to the other GID, or the next hop does not answer ARP."},
    {ProbeFailure::TotalLoss, "no_route fabric_loss",
     "Even small datagrams are all lost, in one direction or both."},
    {ProbeFailure::LargePacketLoss, "mtu_mismatch", "Small datagrams arrive, and those of the full MTU do not."},
    {ProbeFailure::PartialLoss, "fabric_loss link_fault",
     "Some datagrams are lost, or some flows fail while others pass."},
    {ProbeFailure::MulticastLoss, "multicast_blocked", "Unicast works, and the multicast group does not."},
    {ProbeFailure::RetryExceeded, "fabric_loss",
     "A request failed with status 12, although datagrams sent afterwards arrived."},
    {ProbeFailure::ReceiverNotReady, "receiver_stalled",
     "A request failed with status 13: the path works, but no receive was posted."},
    {ProbeFailure::CompletionError, "adapter_failure software_bug",
     "A request completed with an error other than 12 or 13."},
    {ProbeFailure::DataCorrupt, "adapter_failure software_bug",
     "The device reported success, but the payload is wrong."},
    {ProbeFailure::WrongBehaviour, "software_bug adapter_failure",
     "The device reported success, but the QP's state or the message's destination is wrong."},
    {ProbeFailure::NoPermission, "no_device_access", "The device's file in /dev/infiniband may not be opened."},
    {ProbeFailure::MemlockLimit, "memlock_limit",
     "A call was refused, and the process is at its locked-memory limit."},
    {ProbeFailure::CgroupLimit, "cgroup_limit",
     "A call was refused, and the process is at its rdma cgroup's limit."},
    {ProbeFailure::MapCountLimit, "map_count_limit", "A call was refused, and the process is at vm.max_map_count."},
    {ProbeFailure::DeviceLimit, "qp_limit adapter_failure",
     "Even the smallest QP is refused, and the process is at none of its own limits."},
    {ProbeFailure::AttributeRefused, "unsupported_request",
     "A QP was refused, and is accepted when the attribute named is lowered."},
    {ProbeFailure::CallFailed, "software_bug adapter_failure",
     "A verbs call failed with an errno that no limit explains."},
    {ProbeFailure::Timeout, "adapter_failure fabric_loss",
     "No completion came in time, although datagrams sent afterwards arrived."},
    {ProbeFailure::DeviceStuck, "adapter_failure", "A verbs call has not returned. The probe ends."},
    {ProbeFailure::PeerUnreachable, "listener_fault", "A scheduled probe could not connect to the peer's listener."},
    {ProbeFailure::PeerLost, "listener_fault adapter_failure",
     "The peer's listener ended or stopped answering. The probe ends."},
    {ProbeFailure::Interrupted, "", "The probe was stopped by a signal."},
    {ProbeFailure::PeerRefused, "listener_fault", "The peer's listener has a different token."},
    {ProbeFailure::VersionMismatch, "listener_fault", "The peer runs a version of rdmatop with another probe protocol."},
    {ProbeFailure::LocalSourceDropped, "accept_local",
     "Both RoCE ports are on this host, and Linux drops what one sends to the other. The fabric was not tested."},
    {ProbeFailure::SlowPath, "fabric_congestion slow_pcie link_fault",
     "Data arrives, but far below the link's rate or that of the other paths, or too slowly for the timeout."},
};

constexpr ClassInfo kClasses[] = {
    {FailureClass::RetryExceeded, "retry exceeded", kInvolvesPeer,
     "peer_down fabric_loss no_route mtu_mismatch link_fault adapter_failure interface_down slow_receiver "
     "no_ip_address wrong_gid address_changed",
     "A peer stopped sending ACKs."},
    {FailureClass::RnrRetryExceeded, "RNR retry exceeded", kInvolvesPeer,
     "receiver_stalled",
     "A peer had no receive posted for too long."},
    {FailureClass::FlushOnly, "flushed requests", kInvolvesPeer,
     "earlier_error peer_down fabric_loss mtu_mismatch link_fault adapter_failure interface_down slow_receiver "
     "no_ip_address wrong_gid address_changed",
     "The logs show only the flushes that follow a QP failure."},
    {FailureClass::LocalProtection, "local protection error", kLocal,
     "acs_enabled bad_memory_access no_gpudirect",
     "The NIC could not use a local buffer."},
    {FailureClass::LocalLength, "local length error", kInvolvesPeer,
     "mtu_mismatch message_too_large software_bug",
     "A message did not fit."},
    {FailureClass::RemoteAccess, "remote access error", kInvolvesPeer,
     "bad_memory_access",
     "The peer refused access to its memory."},
    {FailureClass::RemoteOperation, "remote operation error", kInvolvesPeer,
     "acs_enabled bad_memory_access no_gpudirect",
     "The peer could not finish a request."},
    {FailureClass::RemoteInvalidRequest, "remote invalid request", kInvolvesPeer,
     "mtu_mismatch software_bug",
     "The peer refused a packet."},
    {FailureClass::QpCreateFailed, "QP creation failed", kLocal,
     "memlock_limit qp_limit cgroup_limit map_count_limit unsupported_request",
     "A queue pair could not be created."},
    {FailureClass::CqCreateFailed, "CQ creation failed", kLocal,
     "memlock_limit qp_limit cgroup_limit map_count_limit unsupported_request",
     "A completion queue could not be created."},
    {FailureClass::MrRegisterFailed, "memory registration failed", kLocal,
     "memlock_limit no_gpudirect cgroup_limit map_count_limit acs_enabled",
     "Memory could not be registered with the NIC."},
    {FailureClass::QpModifyFailed, "QP connection failed", kInvolvesPeer,
     "wrong_gid no_route wrong_nic link_type_mismatch mtu_mismatch link_fault adapter_failure no_ip_address",
     "A queue pair could not be connected to its peer."},
    {FailureClass::AsyncEvent, "asynchronous event", kLocal,
     "link_fault adapter_failure interface_down slow_receiver no_ip_address wrong_gid address_changed",
     "A NIC reported an event, and no request failed before it."},
    {FailureClass::NoRdmaDevice, "no usable RDMA device", kLocal,
     "no_device_access provider_mismatch link_fault adapter_failure no_ip_address",
     "The job found no RDMA device that it could use. That is normal only on a host that has none."},
    {FailureClass::LinkTypeMismatch, "link types do not match", kInvolvesPeer,
     "link_type_mismatch",
     "InfiniBand and RoCE ports were paired."},
    {FailureClass::Unrecognized, "unrecognized RDMA error", kLocal,
     "software_bug link_fault adapter_failure",
     "The line is plainly an RDMA error, but rdmatop has no pattern for it."},
    {FailureClass::NotRdma, "no RDMA error", kLocal,
     "rank_hung process_died ranks_disagree link_fault adapter_failure interface_down slow_receiver no_ip_address "
     "wrong_gid address_changed",
     "The logs hold no RDMA error. That does not prove that the network is healthy."},
};
// clang-format on

static_assert(std::ranges::equal(kFindings, all_of_enum<FindingId>(), {}, &FindingInfo::id));
static_assert(std::ranges::equal(kProbeFailures, all_of_enum<ProbeFailure>(), {}, &ProbeFailureInfo::id));
static_assert(std::ranges::equal(kClasses, all_of_enum<FailureClass>(), {}, &ClassInfo::id));

}  // namespace

std::string FindingInfo::when_raised(const Thresholds& thresholds) const {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  values.push_back(fmt::arg("proven_qps", format_count(kConnectXProvenQps)));
  for (const ThresholdInfo& row : threshold_table()) {
    values.push_back(
        fmt::arg(std::string(row.name).c_str(), fmt::format("{} ({})", row.text_of(thresholds), row.name)));
  }
  return fmt::vformat(raised, values);
}

bool is_about_link(FindingId id) {
  using enum FindingId;
  constexpr std::array kOfLinks{HighTemperature, CableError, PcieErrors, LinkDown,     LinkFlap,
                                LinkErrors,      HighBer,    WeakLight,  LinkDegraded, MtuMismatch};
  return std::ranges::count(kOfLinks, id) > 0;
}

const FindingInfo& info_of(FindingId id) { return kFindings[static_cast<std::size_t>(id)]; }
const ProbeFailureInfo& info_of(ProbeFailure id) { return kProbeFailures[static_cast<std::size_t>(id)]; }
const ClassInfo& info_of(FailureClass id) { return kClasses[static_cast<std::size_t>(id)]; }

}  // namespace rdmatop
