#pragma once

#include <rdma/rdma_netlink.h>

#include "core/device.hpp"

namespace rdmatop::collector {

// RDMA_NLDEV_ATTR_DRIVER_DETAILS and RDMA_NLDEV_ATTR_RES_SUBTYPE, which Debian 12's rdma_netlink.h does not have. In
// Linux 6.10 they are the second and third after STAT_HWCOUNTER_DYNAMIC. Older kernels ignore them.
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

}  // namespace rdmatop::collector
