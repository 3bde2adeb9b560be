#include "catalog/findings.hpp"

#include <algorithm>

namespace rdmatop {
namespace {

constexpr auto finding_rows() {
  using enum FindingId;
  return std::to_array<FindingInfo>({
      {QpExhaustion, "Device running out of QPs",
       "The device is close to its QP limit, or its firmware has refused to create one.",
       "Find the largest holder. Stop it if it leaks; otherwise use fewer QPs for each connection."},
      {QpGrowth, "QP count keeps growing", "A process has gained QPs steadily and has not levelled off.",
       "A job that is starting levels off by itself. One that does not is leaking: restart it before the ceiling."},
      {QpErrorState, "QPs in the error state",
       "A process holds QPs that have failed. They carry nothing, and their work requests are flushed.",
       "Find the first completion error in the job's log: the flushes after it are only echoes."},
      {CgroupLimit, "Cgroup limit reached",
       "A cgroup is close to its rdma.max. At the limit, creating any verbs object fails with EAGAIN.",
       "Raise hca_object or hca_handle in the cgroup that is named, which may be an ancestor of the job's own."},
      {MemlockLimit, "Locked-memory limit reached",
       "A process has pinned nearly all that RLIMIT_MEMLOCK allows. Registering memory then fails with ENOMEM.",
       "Set memlock to unlimited where the job is started: slurmd, the container runtime or the systemd unit."},
      {MapCountLimit, "Mapping limit reached",
       "A process is close to vm.max_map_count. Creating a QP or mapping memory then fails with ENOMEM.",
       "Raise vm.max_map_count, or spread the QPs over more processes."},
      {PacketLoss, "Packets lost or reordered",
       "Sequence errors or drops are high for the traffic. One port's counters cannot tell loss from reordering.",
       "Look at both ends, then at the switches between them: drops, PFC and ECN settings, and adaptive routing."},
      {AckTimeout, "Acknowledgements time out",
       "The sender waits in vain and sends again: its packets or the acknowledgements are lost, or the peer is gone.",
       "Check the peer's link and process, then the path in both directions, with full-size packets."},
      {RetryExceeded, "Retries exhausted",
       "A peer answered no retry, and a QP failed with status 12. The job has probably died.",
       "The fault is usually at the peer or on the path. Find the peer in the job's log and examine it."},
      {ReceiverNotReady, "Receiver not ready",
       "Messages arrive before the application has posted receives for them. The network is not at fault.",
       "Look at the receiving process: it is stalled, short of CPU, or posts too few receives."},
      {Congestion, "Congestion",
       "ECN marks, congestion notifications, pauses or waits for credit are holding traffic back.",
       "Find the hot spot: many senders to one receiver, an oversubscribed uplink, or a slow host."},
      {PfcStorm, "Pause storm", "A priority is paused most of the time, which stalls all traffic that shares it.",
       "Follow the pauses to the port that sends them without receiving any, and take that port out of service."},
      {LinkDown, "Link down", "A port is not active. One that shows no sign of ever having been up is only noted.",
       "Check the cable, the transceiver and the switch port; on InfiniBand, the subnet manager too."},
      {LinkFlap, "Link flapping", "A link went down and came back. QPs whose retries ran out meanwhile have failed.",
       "Drain the host, then clean, reseat or replace the cable and its transceivers."},
      {LinkErrors, "Physical errors", "Damaged packets or symbols are arriving, or the link is retraining.",
       "Clean, reseat or replace the cable and its transceivers. Read the switch port's counters too."},
      {LinkDegraded, "Link slower than it should be",
       "The port, its bond or its PCIe link runs below what it ran at, what its siblings run at or what the card can.",
       "Reseat the cable or the card, and check the switch port's speed and the slot."},
      {CounterSaturated, "Counter stuck at its maximum",
       "A counter has stopped counting, so new events of its kind cannot be seen.",
       "Note the value, then reset it with your fabric's tools. rdmatop never resets a counter."},
      {MtuMismatch, "MTU differs between ports",
       "Like ports have different RDMA MTUs. Small messages pass where large ones can be dropped.",
       "Set one MTU on every host and switch of the fabric."},
      {GidUnusable, "No usable GID",
       "A RoCE port has no routable RoCE v2 address, or a job asks for a GID index that is not one.",
       "Give the interface its IP address. Correct NCCL_IB_GID_INDEX, or unset it on NCCL 2.21.5 and later."},
      {ArMismatch, "Adaptive routing differs between NICs",
       "Adaptive routing is on for some NICs of this host and off for others.",
       "Set all alike, and do so at every boot: the register does not survive one."},
      {QosMismatch, "Traffic on an unprotected priority",
       "The job's traffic class lands on a priority that lacks the PFC or ECN that the NIC has for others.",
       "Set NCCL_IB_TC to the class that the fabric protects, or mend the NIC's DSCP map."},
      {AcsEnabled, "PCIe ACS redirects GPU traffic",
       "A bridge above the NIC sends peer-to-peer traffic through the CPU, which slows or breaks GPUDirect RDMA.",
       "On bare metal, turn ACS off in the BIOS or at boot. Virtual machines need it, together with ATS."},
      {GpudirectMissing, "GPUDirect RDMA unavailable",
       "The host has GPUs and neither a peer-memory module nor DMA-BUF, so data is copied through host memory.",
       "Load nvidia_peermem, or use the open GPU kernel modules on Linux 5.12 or later."},
      {DeviceMissing, "Device missing", "A device has vanished, or there are fewer than expected.",
       "Read the kernel log for a firmware or PCIe failure, and check that the card is still on the bus."},
      {LimitedVisibility, "rdmatop cannot see everything",
       "A mount, a namespace, a permission or a stuck device hides something. Silence about it is not health.",
       "Run as root in the host's PID and network namespaces, with /sys mounted."},
  });
}

constexpr auto kFindingRows = finding_rows();
static_assert(std::ranges::equal(kFindingRows, all_of_enum<FindingId>(), {}, &FindingInfo::id));

}  // namespace

const FindingInfo& info_of(FindingId id) { return kFindingRows[static_cast<std::size_t>(id)]; }

}  // namespace rdmatop
