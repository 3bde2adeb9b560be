#pragma once

#include <netlink/netlink.h>
#include <rdma/rdma_netlink.h>

#include "collector/netlink/socket.hpp"
#include "core/device.hpp"

namespace rdmatop::collector {

// From Linux 6.10, and so not in every header that we build against. Older kernels ignore them.
inline constexpr int kAttrDriverDetails = 97;
inline constexpr int kAttrResSubtype = 98;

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

inline NetlinkRequest device_request(int command, std::uint32_t device, int flags = 0) {
  NetlinkRequest request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags);
  request.u32(RDMA_NLDEV_ATTR_DEV_INDEX, device);
  return request;
}

inline NetlinkRequest port_request(int command, std::uint32_t device, int port, int flags = 0) {
  NetlinkRequest request = device_request(command, device, flags);
  request.u32(RDMA_NLDEV_ATTR_PORT_INDEX, port);
  return request;
}

}  // namespace rdmatop::collector
