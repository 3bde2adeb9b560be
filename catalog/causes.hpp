#pragma once

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "core/named_enum.hpp"

/// The one table of causes. A cause is what someone can fix; symptoms.hpp has what is seen, and points here.
namespace rdmatop {

/// Where the fault lies, seen from the host that has the symptom.
enum class FaultSite { Host, Job, Peer, Fabric, Unknown };
constexpr auto enum_names(FaultSite) { return names("host", "job", "peer", "fabric", "unknown"); }

struct Cause {
  std::string_view id;  ///< Public: it stands in JSON.
  FaultSite site;
  std::string_view title;
  std::string_view action;
  std::string_view test;   ///< Follows "If so,": what tells it from other causes of the same symptom.
  std::string_view steps;  ///< Names from the table in next_steps.cpp, separated by spaces.
  bool drain = false;      ///< The host is unfit for any job until it is fixed.
};

inline constexpr bool kDrain = true;

// clang-format off
inline constexpr Cause kCauses[] = {
    {"qp_limit", FaultSite::Job, "the NIC has no QPs left",
     "Stop the largest owner if it leaks. Otherwise use fewer QPs for each connection.",
     "`rdmatop probe capacity --force` on an idle host stops near the job's QP count",
     "doctor look_back owners plan capacity"},
    {"qp_leak", FaultSite::Job, "a process leaks QPs",
     "If the count keeps growing, checkpoint and restart the job before it reaches the limit.",
     "the count still grows after four minutes; a job that is starting levels off", "watch_longer"},
    {"cgroup_limit", FaultSite::Host, "the rdma cgroup's limit is too low",
     "Raise hca_object or hca_handle in the cgroup's rdma.max, and in the tool that set it.",
     "rdma.current equals rdma.max in the job's cgroup or in one above it", "doctor look_back cgroup"},
    {"memlock_limit", FaultSite::Host, "the locked-memory limit is too low",
     "Set LimitMEMLOCK=infinity for slurmd or the container runtime.",
     "`ulimit -l` inside the job does not say unlimited (your own shell's limit proves nothing)",
     "doctor look_back memlock"},
    {"map_count_limit", FaultSite::Host, "vm.max_map_count is too low",
     "Raise vm.max_map_count, or spread the QPs over more processes.",
     "/proc/PID/maps has about as many lines as the limit", "map_count"},
    {"uar_limit", FaultSite::Host, "the NIC has no UAR (doorbell) pages left",
     "Run fewer processes, threads or GPU-initiated QPs on each NIC, or raise its PF_LOG_BAR_SIZE and reboot.",
     "the kernel log has a failed ALLOC_UAR command", "bar_size kernel_log owners"},
    {"mkey_limit", FaultSite::Host, "the NIC has no memory keys left",
     "Register fewer, larger regions. Keys that the firmware has leaked come back only with a reboot.",
     "the kernel log has a failed CREATE_MKEY command, with \"no resources\"", "kernel_log memory_regions"},
    {"object_limit", FaultSite::Job, "the NIC has no objects of that kind left",
     "Stop the largest owner if it leaks. Otherwise run fewer processes or connections on each NIC.",
     "the firmware refuses the command with \"limits exceeded\" or \"no resources\"", "owners memory_regions"},
    {"message_too_large", FaultSite::Job, "a message or a memory region is larger than the NIC allows",
     "Split it into smaller ones. Most NICs send at most 1 GiB in one request.",
     "its size is above max_msg_sz or max_mr_size in `ibv_devinfo -v`", "device_info"},
    {"unsupported_request", FaultSite::Job, "the NIC does not support what was asked",
     "Ask for a smaller queue, fewer scatter entries, less inline data or another QP type.",
     "the request is above a maximum in `ibv_devinfo -v`", "device_info"},
    {"no_device_access", FaultSite::Host, "the process cannot open an RDMA device",
     "Give the job /dev/infiniband, libibverbs and the provider library for its NIC.",
     "`ibv_devinfo` lists the device on the host, but not inside the job", "doctor device_files"},
    {"provider_mismatch", FaultSite::Job, "the verbs provider library does not match the kernel driver",
     "Install the provider, such as libbnxt_re, that came with the host's driver in the container, or mount the host's.",
     "`ibv_devinfo` works on the host, and inside the job warns about the kernel ABI or a missing driver",
     "providers device_files"},
    {"wrong_nic", FaultSite::Job, "the job picked a NIC that is not on its fabric",
     "Name the fabric's NICs in NCCL_IB_HCA, to leave out storage, management and irdma NICs.",
     "the NIC in the error is not one that other jobs use between these hosts", "ports"},
    {"link_fault", FaultSite::Host, "a bad cable, transceiver or switch port",
     "Clean, reseat or replace the cable and its transceivers, then check the switch port.",
     "the kernel log or the port's counters show a link down or physical errors at that time",
     "doctor look_back link kernel_log", kDrain},
    {"dirty_fiber", FaultSite::Unknown, "the fibre is dirty or bent, or the far end's transmitter is weak",
     "Clean and reseat the fibre at both ends. If the light stays weak, replace the fibre, then the far end's module.",
     "the switch shows normal light leaving its module, and less arrives here", "link"},
    {"bad_module", FaultSite::Host, "the transceiver or active cable is failing",
     "Replace the module in this port, or the whole cable if it is an active one.",
     "the weak light follows the module to another port", "link"},
    {"slow_link", FaultSite::Host, "the link came up below its rate",
     "Reseat the cable, and check the speed set on the switch port.",
     "the switch port shows the same rate, and other ports of this model run faster", "link", kDrain},
    {"slower_fabric", FaultSite::Unknown, "the port is on another, slower fabric",
     "Do nothing. A storage or management network often runs below the compute fabric's rate.",
     "the same port runs at this rate on other hosts", "other_hosts"},
    {"bond_member_down", FaultSite::Host, "a member of the bond is down",
     "Check the cable and the switch port of that member.",
     "the bond's file in /proc/net/bonding shows that member down", "bond", kDrain},
    {"slow_pcie", FaultSite::Host, "a PCIe link is below what both its ends support",
     "Reseat the card, and the riser or cable of the link named. A cold boot retrains the link.",
     "LnkSta is below LnkCap at both ends in `lspci -vv`", "pcie_link", kDrain},
    {"slower_slot", FaultSite::Unknown, "the slot is slower than the card",
     "If the host was built that way, do nothing. Otherwise move the card, or raise the slot's speed in the BIOS.",
     "the port above the card has the lower LnkCap in `lspci -vv`", "pcie_link"},
    {"pcie_signal", FaultSite::Host, "a PCIe link damages packets",
     "Reseat the card, and the riser or cable of the link named. Replace them if the errors go on.",
     "the error counts keep rising", "pcie_link kernel_log"},
    {"interface_down", FaultSite::Host, "the network interface was set down",
     "Set the interface up, and find out what set it down.",
     "`ip link` does not show UP among its flags", "link_up", kDrain},
    {"unused_port", FaultSite::Unknown, "the port is not in use",
     "If the port is meant to be unused, do nothing, or leave its device out with --exclude.",
     "the same port is down, or has no address, on other hosts", "exclude_device"},
    {"adapter_failure", FaultSite::Host, "the NIC's firmware, driver or PCIe link failed",
     "Save the kernel log, then reboot. Replace the card if it happens again.",
     "the kernel log has a firmware syndrome, a command timeout or a PCIe error", "doctor firmware_health kernel_log on_bus", kDrain},
    {"overheating", FaultSite::Host, "the NIC or its transceiver is too hot",
     "Check the host's fans, airflow and inlet temperature. A NIC that gets hotter shuts down.",
     "the kernel log has a high temperature event", "temperature kernel_log"},
    {"slot_power", FaultSite::Host, "the PCIe slot advertises less power than the card needs",
     "If the ports are up, do nothing: many servers advertise too little. Otherwise connect the card's power cable.",
     "the kernel log says insufficient power, and a port or transceiver stays off", "kernel_log"},
    {"no_subnet_manager", FaultSite::Fabric, "no subnet manager has activated the port",
     "Start or repair the subnet manager. Do not drain the host.",
     "`sminfo` fails, and ports of other hosts are in INIT too", "subnet_manager"},
    {"fabric_loss", FaultSite::Fabric, "a switch or a link on the path drops or damages packets",
     "Read the drop and error counters of the switches between the hosts. On RoCE, check PFC and ECN on each "
     "hop.",
     "a probe between the two hosts loses datagrams, and neither port has errors of its own",
     "both_doctors path_test fabric_errors"},
    {"reordering", FaultSite::Fabric, "adaptive routing reorders packets",
     "Enable adaptive routing on all NICs and switches of the fabric, or on none.",
     "a probe loses no datagrams, and the switches count no drops", "adaptive_routing"},
    {"fabric_congestion", FaultSite::Fabric, "the fabric is congested",
     "Look for many senders to one receiver, or for an oversubscribed uplink.",
     "the switch port has deep queues, ECN marks or pause frames", "congestion"},
    {"slow_receiver", FaultSite::Host, "this host takes in data too slowly",
     "Check its PCIe link, ACS and memory bandwidth. Take it out of service if the pauses spread to other hosts.",
     "it drops packets on arrival, or sends pause frames and receives none", "doctor congestion"},
    {"switch_fault", FaultSite::Fabric, "a switch failed",
     "Check that switch and its uplinks. Do not drain the hosts.",
     "many hosts fail on the same NIC at once, and their other NICs work", "both_doctors path_test"},
    {"no_route", FaultSite::Fabric, "the two NICs cannot reach each other",
     "Fix the routes, VLAN, partition or filter between the two NICs, or keep each connection on one rail.",
     "a ping between the two NICs' own addresses fails", "both_doctors route path_test rails"},
    {"separate_fabrics", FaultSite::Fabric, "the two NICs are not on the same fabric",
     "Use only NICs that are cabled together. In a cloud, put the VMs in one placement group or availability set, so "
     "that they share a partition.",
     "the path has never worked, and the two ports differ in subnet manager, partition key or subnet",
     "same_fabric rails path_test"},
    {"security_group", FaultSite::Fabric, "the cloud's security group blocks the traffic",
     "Allow all traffic, inbound and outbound, between the security group and itself, and use one availability zone.",
     "the group has no outbound rule for itself; one for 0.0.0.0/0 does not cover EFA", "security_group"},
    {"accept_local", FaultSite::Host, "Linux drops packets that come from this host's own addresses",
     "Allow them on both interfaces, or probe against another host. Traffic between hosts is not affected.",
     "accept_local is 0 or rp_filter is 1 on either interface", "accept_local"},
    {"multicast_blocked", FaultSite::Fabric, "the switches do not forward the multicast group",
     "Enable IGMP snooping with a querier. NCCL does not need multicast.",
     "unicast works between the same two ports", "multicast"},
    {"mtu_mismatch", FaultSite::Host, "the MTUs on the path differ",
     "Set one MTU on every host and switch port of the fabric. RDMA MTU 4096 needs an interface MTU of about 4200.",
     "small packets arrive and full-size packets do not", "mtu both_doctors path_test"},
    {"no_ip_address", FaultSite::Host, "the RoCE interface has no IP address",
     "Give the interface its IP address. The kernel makes a GID for each address.",
     "the GID table has only link-local entries", "addresses", kDrain},
    {"wrong_gid", FaultSite::Job, "the job uses the wrong GID",
     "Correct NCCL_IB_GID_INDEX, or unset it on NCCL 2.21.5 and later.",
     "the entry at that index is not the RoCE v2 GID of the interface's IP address", "doctor gid_table"},
    {"address_changed", FaultSite::Host, "the port's address changed under the job",
     "Find what changed the IP address, LID or partition: DHCP, a network manager or the subnet manager.",
     "the system log or the subnet manager's log has the change at that time", "doctor kernel_log"},
    {"link_type_mismatch", FaultSite::Job, "InfiniBand and Ethernet ports are mixed",
     "Name NICs of one link type in NCCL_IB_HCA.",
     "`rdmatop snapshot` shows both link layers among the job's NICs", "ports"},
    {"ar_mismatch", FaultSite::Host, "adaptive routing is not set alike on all NICs",
     "Set it alike on all NICs, and again at every boot: the register does not survive a reboot.",
     "`rdmatop ar show` lists both settings", "adaptive_routing"},
    {"config_drift", FaultSite::Host, "the NIC differs from the expected state",
     "Repair it or set it back. If the change was meant, change the expected state.",
     "other hosts with the same configuration have the expected value", "configuration other_hosts", kDrain},
    {"qos_mismatch", FaultSite::Job, "the traffic is on a priority without PFC or ECN",
     "Set NCCL_IB_TC to the class that the fabric protects, or fix the NIC's DSCP map.",
     "the priority that the job's DSCP maps to is not among those with PFC", "qos"},
    {"acs_enabled", FaultSite::Host, "PCIe ACS or the IOMMU is between the NIC and the GPU",
     "On bare metal, turn ACS off in the BIOS. A virtual machine needs ACS, together with ATS.",
     "the job works with NCCL_NET_GDR_LEVEL=0", "doctor acs without_gpudirect"},
    {"no_gpudirect", FaultSite::Host, "the NIC cannot map GPU memory",
     "Load nvidia_peermem, or use the open GPU kernel modules on Linux 5.12 or later.",
     "the job's log, with NCCL_DEBUG=INFO, never says GDRDMA", "doctor gpudirect without_gpudirect"},
    {"gpu_initiated_rdma", FaultSite::Host, "RDMA from the GPU (GIN's GDAKI, or IBGDA) does not work here",
     "Load the NVIDIA driver with PeerMappingOverride=1, or let the CPU post the requests.",
     "the job works when the CPU posts them", "gpu_initiated"},
    {"version_mismatch", FaultSite::Job, "the ranks run different versions of a library",
     "Use one image or environment on every host.",
     "the hosts' logs print different versions", "full_logs"},
    {"peer_down", FaultSite::Peer, "the peer's link, host or process is down",
     "Find the peer and check it. The host that reports the error is usually healthy.",
     "the peer's own log or `rdmatop doctor` there shows a fault at that time", "triage both_doctors path_test"},
    {"host_down", FaultSite::Host, "the host crashed, hung or lost its power",
     "Read its kernel log from before the reboot, and its BMC's event log.",
     "it does not answer, or its uptime is shorter than the job", "uptime last_boot", kDrain},
    {"process_died", FaultSite::Job, "a process of the job failed first",
     "Read that process's log. The errors on other hosts follow from it.",
     "its error is earlier than the first RDMA error", "read_line kernel_log"},
    {"receiver_stalled", FaultSite::Job, "the receiving process posts no receives",
     "Look at the receiving process: it is stalled, short of CPU, or posts too few receives. The network works.",
     "the receiver counts no_receive_buffer, and nothing is lost", "both_doctors owners"},
    {"bad_memory_access", FaultSite::Job, "the program used memory that is not registered",
     "Check whether the buffer was freed or deregistered, or whether its process was exiting.",
     "it also fails with NCCL_NET_GDR_LEVEL=0, and on other hosts", "triage both_doctors"},
    {"software_bug", FaultSite::Unknown, "a bug in the library, the driver or the firmware",
     "Compare the library, driver and firmware versions with those of a host that works, and report it to the "
     "vendor.",
     "it follows a version, and not a host or a cable", "doctor kernel_log"},
    {"earlier_error", FaultSite::Unknown, "an earlier error, which is not shown here",
     "Find the first error in the logs of all ranks. Flushes and closed connections only follow from it.",
     "another rank's log has an earlier error of another kind", "triage both_doctors qps full_logs"},
    {"counter_saturated", FaultSite::Unknown, "a narrow counter has reached its maximum",
     "Note the value, then reset it with your fabric's tools. rdmatop never resets a counter.",
     "the value is the largest that its bits can hold", "reset_counters"},
    {"restricted", FaultSite::Unknown, "rdmatop lacks a permission, a mount or a namespace",
     "Run rdmatop as root, in the host's PID and network namespaces, with /sys mounted.",
     "`rdmatop info` lists what is missing", "info"},
    {"exporter_down", FaultSite::Host, "the exporter has stopped, or Prometheus cannot reach it",
     "Start the service again, or repair the management network.",
     "the host is up, and its job still runs", "exporter"},
    {"firmware_differs", FaultSite::Host, "the NIC's firmware differs from the other NICs'",
     "Install the same firmware on all NICs of that model.",
     "the host missed an upgrade, or its card was replaced", "firmware"},
    {"uneven_traffic", FaultSite::Job, "the job sends less through that NIC",
     "Check NCCL_IB_HCA on that host, and which ranks run there.",
     "the NIC is as fast as the others in `rdmatop probe mesh --bandwidth`", "owners"},
    {"listener_fault", FaultSite::Peer, "the peer's probe listener is not usable",
     "Run `rdmatop probe listen` on the peer, with the same token and a compatible version, and open its TCP port.",
     "the listener is not running, or its output says why it refused", "listener"},
    {"rank_hung", FaultSite::Job, "a rank hung, or its error was not logged",
     "Find where that rank stopped: often in a data loader, a checkpoint or a branch that only it took.",
     "PyTorch's flight recorder shows a rank that is behind", "read_line kernel_log flight_recorder"},
    {"gpu_stopped", FaultSite::Host, "a GPU stopped running the work that it was given",
     "Look for an Xid in that host's kernel log, and test the GPU before it gets another job.",
     "the kernel log has an Xid at that time, or `nvidia-smi` hangs or shows an error", "kernel_log gpus"},
    {"gpu_fault", FaultSite::Host, "a GPU has a hardware fault",
     "Reset or replace the GPU, and test it before it gets another job.",
     "the kernel log has an Xid for an uncorrectable error, an NVLink error or a GPU that fell off the bus",
     "kernel_log gpus", kDrain},
    {"ranks_disagree", FaultSite::Job, "the ranks call different collectives or have different settings",
     "Fix the program or its launch. The fabric is not at fault.",
     "with TORCH_DISTRIBUTED_DEBUG=DETAIL, PyTorch names the ranks that differ", "torch_debug"},
    {"socket_unreachable", FaultSite::Job, "NCCL's TCP connection to a peer failed",
     "Check that the peer's process is alive, then NCCL_SOCKET_IFNAME and the firewall.",
     "the peer's process is gone, or the route to it uses the wrong interface", "socket_route full_logs"},
    {"shared_memory_full", FaultSite::Job, "/dev/shm is too small",
     "Give the job's container a larger /dev/shm.",
     "`df /dev/shm` inside the container shows little free space", "shared_memory"},
    {"gpu_error", FaultSite::Job, "a GPU failed or ran out of memory",
     "Read the CUDA error. An Xid in the kernel log points to the GPU and not to the program.",
     "`nvidia-smi` on that host shows an error or full memory", "gpus"},
};
// clang-format on

constexpr const Cause& cause_named(std::string_view id) {
  for (const Cause& cause : kCauses) {
    if (cause.id == id) return cause;
  }
  throw std::out_of_range("no such cause");
}

/// Ids of causes, separated by spaces, the likeliest first. A misspelt id does not compile.
class CauseList {
 public:
  constexpr CauseList() = default;
  consteval CauseList(const char* ids) : ids_(ids) {
    for (std::string_view rest = ids_; !rest.empty();) take(rest);
  }

  bool empty() const { return ids_.empty(); }
  bool has(std::string_view id) const { return std::ranges::count(all(), &cause_named(id)) > 0; }
  std::vector<const Cause*> all() const {
    std::vector<const Cause*> causes;
    for (std::string_view rest = ids_; !rest.empty();) causes.push_back(&take(rest));
    return causes;
  }

 private:
  static constexpr const Cause& take(std::string_view& ids) {
    const std::string_view first = ids.substr(0, ids.find(' '));
    ids.remove_prefix(std::min(first.size() + 1, ids.size()));
    return cause_named(first);
  }

  std::string_view ids_;
};

}  // namespace rdmatop
