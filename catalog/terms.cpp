#include "catalog/terms.hpp"

namespace rdmatop {
namespace {

constexpr TermKind kLimit{"limit", "a limit on creating QPs"},
    kStop{"capacity_stop", "why rdmatop probe capacity ended"}, kCheck{"probe_check", "a check of rdmatop probe"},
    kReason{"grounds", "why triage suspects a host"}, kBlindspot{"blind_spot", "something that rdmatop cannot see"},
    kRole{"port_role", "what a port is for"}, kLogged{"kernel_event", "a line of the kernel log"};

// clang-format off
constexpr Term kTerms[] = {
    {&kLimit, "device", "The max_qp that the device advertises, --max-qp, or the count at which it refused a QP.", "qp_limit"},
    {&kLimit, "cgroup_objects", "hca_object in a cgroup's rdma.max: all verbs objects together.", "cgroup_limit"},
    {&kLimit, "cgroup_handles", "hca_handle in a cgroup's rdma.max: open device contexts.", "cgroup_limit"},
    {&kLimit, "memlock", "The process's RLIMIT_MEMLOCK.", "memlock_limit"},
    {&kLimit, "map_count", "vm.max_map_count: the memory mappings of one process.", "map_count_limit"},
    {&kStop, "requested_max", "It created as many QPs as --max asked for."},
    {&kStop, "safety_margin", "It stopped before the device's QPs or the host's memory could run out."},
    {&kStop, "unknown", "A QP was refused, and no visible limit explains that.", "qp_limit cgroup_limit"},

    {&kCheck, "port", "Both ports are active, and their link layers and GIDs fit together."},
    {&kCheck, "peer", "The peer's listener accepts the connection."},
    {&kCheck, "create teardown", "Every verbs object is created, and later destroyed in order."},
    {&kCheck, "to_init to_rtr to_rts to_sqd to_error to_reset", "ibv_query_qp finds every QP in the new state."},
    {&kCheck, "send send_imm write write_imm read", "Messages of several sizes arrive intact."},
    {&kCheck, "send_back", "Messages arrive intact in the other direction."},
    {&kCheck, "compare_swap fetch_add", "The atomic returns the right value and leaves the right value."},
    {&kCheck, "fan_out", "One UD QP reaches several, each with its own messages."},
    {&kCheck, "multicast", "One datagram to a multicast group reaches every QP in it."},
    {&kCheck, "shared_receive", "Several RC QPs take their receives from one SRQ."},
    {&kCheck, "limit_event", "One event comes when the SRQ falls below its limit, and none before."},
    {&kCheck, "rnr", "A send to an empty SRQ fails with status 13."},
    {&kCheck, "xrcd", "Two processes at each end open one XRC domain, each with its own SRQ."},
    {&kCheck, "open_qp", "Each receiving process opens its end's XRC TGT QP."},
    {&kCheck, "srq_routing", "Each XRC message reaches the SRQ that it names, and no other."},
    {&kCheck, "bad_srq_number", "A send to an SRQ that does not exist fails, and nothing is delivered."},
    {&kCheck, "qp_count", "One XRC INI QP and one TGT QP at each end serve every receiving process."},
    {&kCheck, "latency", "Small messages come back. It reports half of the round trip."},
    {&kCheck, "bandwidth", "RDMA writes run for a second. It reports their rate."},
    {&kCheck, "retransmits", "The counters showed retransmissions, so datagrams were counted to find loss."},

    {&kReason, "died_first", "A process on it failed for another reason before the RDMA errors.", "process_died"},
    {&kReason, "port_event", "Its NIC reported an event shortly before the errors.", "link_fault adapter_failure"},
    {&kReason, "common_peer", "It is one end of most of the connections that failed."},
    {&kReason, "silent", "It logged no error while nearly all other hosts did."},
    {&kReason, "only_reporter", "The error is a local one, and few or no other hosts report it."},
    {&kReason, "rail", "Many hosts failed on the same NIC, and no host stands out.", "switch_fault"},
    {&kReason, "counters", "The logs point to no host, but this one's counters show a cause."},

    {&kBlindspot, "no_sysfs", "/sys is not mounted, so no device can be found.", "restricted"},
    {&kBlindspot, "no_netlink", "RDMA netlink does not answer, so QPs and their owners are unknown.", "restricted"},
    {&kBlindspot, "pid_namespace", "Processes outside this PID namespace are not listed.", "restricted"},
    {&kBlindspot, "net_namespace", "Interfaces or counters are in another network namespace.", "restricted"},
    {&kBlindspot, "process_details", "The limits and settings of other users' processes cannot be read.", "restricted"},
    {&kBlindspot, "no_cgroups", "An owner's cgroup is not visible, so its rdma.max is unknown.", "restricted"},
    {&kBlindspot, "no_verbs", "The device cannot be opened, so its limits are unknown.", "no_device_access"},
    {&kBlindspot, "too_many_devices", "The host has more devices than rdmatop reads. Choose some with --device."},
    {&kBlindspot, "hidden_vfs", "Pods have taken VFs into their own network namespaces, with their QPs and counters."},

    {&kRole, "data", "Jobs use the port, or have used it."},
    {&kRole, "unused", "An idle VF or SF, a spare port, or a RoCE port without an address.", "unused_port"},
    {&kRole, "representor", "In switchdev mode, a port that stands for a VF or SF. It has no link of its own."},
    {&kRole, "plane", "One of the planes of a ConnectX-8's InfiniBand port, seen through its SMI device."},
    {&kRole, "management", "A function that manages the host's NVSwitches, and carries no job's traffic."},

    {&kLogged, "link_up", "A link came up, or a cable was plugged in."},
    {&kLogged, "firmware", "The driver reported a firmware error.", "adapter_failure"},
    {&kLogged, "command_failed", "The firmware refused a command, or did not answer it."},
    {&kLogged, "pcie", "A PCIe error, or a PCIe link below the card's rate.", "slow_pcie adapter_failure"},
    {&kLogged, "module", "A cable or transceiver was removed, or reported an error.", "link_fault"},
};
// clang-format on

}  // namespace

std::span<const Term> term_table() { return kTerms; }

}  // namespace rdmatop
