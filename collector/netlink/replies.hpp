#pragma once

#include <rdma/rdma_netlink.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/device.hpp"

/// The payloads of RDMA netlink replies, as values. No I/O.
namespace rdmatop::collector {

// RDMA_NLDEV_ATTR_DRIVER_DETAILS and RDMA_NLDEV_ATTR_RES_SUBTYPE, which Debian 12's rdma_netlink.h does not have. In
// Linux 6.10 they are the second and third after STAT_HWCOUNTER_DYNAMIC. Older kernels ignore them.
inline constexpr int kAttrDriverDetails = 97;
inline constexpr int kAttrResSubtype = 98;
/// RDMA_NLDEV_ATTR_PARENT_NAME of Linux 6.11. Only an SMI device has a parent.
inline constexpr int kAttrParentName = 100;

/// How the objects of one kind are asked for, and the nest that they come in.
struct ObjectDump {
  int command;
  int table;
};

constexpr ObjectDump dump_of(ResourceKind kind) {
  switch (kind) {
    case ResourceKind::Qp: return {RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_ATTR_RES_QP};
    case ResourceKind::Cq: return {RDMA_NLDEV_CMD_RES_CQ_GET, RDMA_NLDEV_ATTR_RES_CQ};
    case ResourceKind::Mr: return {RDMA_NLDEV_CMD_RES_MR_GET, RDMA_NLDEV_ATTR_RES_MR};
    case ResourceKind::Pd: return {RDMA_NLDEV_CMD_RES_PD_GET, RDMA_NLDEV_ATTR_RES_PD};
    case ResourceKind::Srq: return {RDMA_NLDEV_CMD_RES_SRQ_GET, RDMA_NLDEV_ATTR_RES_SRQ};
    case ResourceKind::Context: return {RDMA_NLDEV_CMD_RES_CTX_GET, RDMA_NLDEV_ATTR_RES_CTX};
    case ResourceKind::CmId: return {RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_NLDEV_ATTR_RES_CM_ID};
  }
  return {};
}

struct NetlinkDevice {
  std::uint32_t index = 0;
  std::string name;
  int ports = 0;
  std::optional<std::uint64_t> node_guid;
  std::string parent;
};

struct NetlinkPort {
  PortState state = PortState::Unknown;
  PhysicalState physical_state = PhysicalState::Unknown;
  std::optional<std::uint64_t> lid, sm_lid;  ///< Only on InfiniBand.
  std::string netdev;                        ///< Empty where there is none in this network namespace.
};

/// A context, PD, CQ, MR, SRQ or CM id.
struct TrackedObject {
  std::optional<std::uint32_t> ctxn, pdn, srqn;
  /// The thread that created it. Absent once that has exited, and outside our PID namespace.
  std::optional<int> thread;
  std::string kernel_module;
  std::uint64_t use_count = 0;
  std::uint64_t bytes = 0;  ///< Of an MR.
  std::uint8_t srq_type = 0;
  std::uint64_t attached_qps = 0;  ///< Of an SRQ.

  bool operator==(const TrackedObject&) const = default;
};

/// A device's objects other than QPs. A kind is unknown where the kernel cannot list it, or not cheaply.
struct Inventory {
  using Objects = std::optional<std::vector<TrackedObject>>;
  Objects contexts, pds, cqs, mrs, srqs, cm_ids;

  static const std::vector<TrackedObject>& listed(const Objects& objects) {
    static const std::vector<TrackedObject> none;
    return objects ? *objects : none;
  }
};

std::optional<NetlinkDevice> parse_device(std::string_view payload);
NetlinkPort parse_port(std::string_view payload);
/// Sets the `used` of each kind that the kernel counts.
void parse_totals(std::string_view payload, Resources& resources);
void parse_objects(std::string_view payload, ResourceKind kind, std::vector<TrackedObject>& objects);
/// From a dump or from the answer for one QP. `Qp::pid` is the creating thread, still to be resolved.
void parse_qps(std::string_view payload, std::vector<Qp>& qps);
std::vector<Counter> parse_hardware_counters(std::string_view payload, MonoTime read_at);
/// `BoundCounters::pid` is the creating thread.
void parse_bound_counters(std::string_view payload, MonoTime read_at, std::vector<BoundCounters>& sets);

}  // namespace rdmatop::collector
