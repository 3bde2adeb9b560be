#include "collector/trace/records.hpp"

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5_user_ioctl_cmds.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace rdmatop::collector {
namespace {

struct VerbRow {
  unsigned object, method;
  std::string_view verb;
};

constexpr unsigned kCommand = TRACE_COMMAND_OBJECT;

// Queries are left out: libibverbs fails one with ENOSPC at every ibv_open_device, and one for each unused GID.
constexpr VerbRow kVerbRows[] = {
    {kCommand, IB_USER_VERBS_CMD_ALLOC_PD, "alloc_pd"},
    {kCommand, IB_USER_VERBS_CMD_DEALLOC_PD, "dealloc_pd"},
    {kCommand, IB_USER_VERBS_CMD_REG_MR, "reg_mr"},
    {kCommand, IB_USER_VERBS_CMD_REREG_MR, "rereg_mr"},
    {kCommand, IB_USER_VERBS_CMD_DEREG_MR, "dereg_mr"},
    {kCommand, IB_USER_VERBS_CMD_ALLOC_MW, "alloc_mw"},
    {kCommand, IB_USER_VERBS_CMD_CREATE_AH, "create_ah"},
    {kCommand, IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, "create_comp_channel"},
    {kCommand, IB_USER_VERBS_CMD_CREATE_CQ, "create_cq"},
    {kCommand, IB_USER_VERBS_CMD_RESIZE_CQ, "resize_cq"},
    {kCommand, IB_USER_VERBS_CMD_DESTROY_CQ, "destroy_cq"},
    {kCommand, IB_USER_VERBS_CMD_CREATE_SRQ, "create_srq"},
    {kCommand, IB_USER_VERBS_CMD_CREATE_XSRQ, "create_srq"},
    {kCommand, IB_USER_VERBS_CMD_MODIFY_SRQ, "modify_srq"},
    {kCommand, IB_USER_VERBS_CMD_DESTROY_SRQ, "destroy_srq"},
    {kCommand, IB_USER_VERBS_CMD_ATTACH_MCAST, "attach_mcast"},
    {kCommand, IB_USER_VERBS_CMD_OPEN_XRCD, "open_xrcd"},
    {kCommand, IB_USER_VERBS_CMD_OPEN_QP, "open_qp"},
    {kCommand, IB_USER_VERBS_EX_CMD_CREATE_FLOW, "create_flow"},
    {kCommand, IB_USER_VERBS_EX_CMD_CREATE_WQ, "create_wq"},
    {UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY, "dealloc_pd"},
    {UVERBS_OBJECT_MR, UVERBS_METHOD_MR_DESTROY, "dereg_mr"},
    {UVERBS_OBJECT_MR, UVERBS_METHOD_DM_MR_REG, "reg_dm_mr"},
    {UVERBS_OBJECT_MR, UVERBS_METHOD_REG_DMABUF_MR, "reg_dmabuf_mr"},
    // UVERBS_METHOD_REG_MR of Linux 6.17, which Debian 12's headers lack.
    {UVERBS_OBJECT_MR, UVERBS_METHOD_REG_DMABUF_MR + 1, "reg_mr"},
    {UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE, "create_cq"},
    {UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY, "destroy_cq"},
    {UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE, "create_srq"},
    {UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_DESTROY, "destroy_srq"},
    {UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE, "create_wq"},
    {UVERBS_OBJECT_XRCD, UVERBS_METHOD_XRCD_DESTROY, "close_xrcd"},
    {UVERBS_OBJECT_AH, UVERBS_METHOD_AH_DESTROY, "destroy_ah"},
    {UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC, "alloc_dm"},
    {UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC, "open_device"},
    {MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC, "alloc_uar"},
    {MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG, "reg_umem"},
    {MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE, "create_devx_object"},
    {MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_MODIFY, "modify_devx_object"},
};

std::optional<Gid> gid_at(const std::uint8_t* bytes) {
  Gid gid;
  std::copy_n(bytes, gid.bytes.size(), gid.bytes.begin());
  return gid.is_empty() ? std::nullopt : std::optional(gid);
}

/// On RoCE a DEVX QP has its UDP source port here, which is above the unicast LIDs.
std::optional<std::uint16_t> unicast_lid(std::uint16_t lid) {
  constexpr std::uint16_t kFirstMulticastLid = 0xc000;
  return lid != 0 && lid < kFirstMulticastLid ? std::optional(lid) : std::nullopt;
}

/// From an enum ibv_mtu.
std::optional<std::uint32_t> bytes_of_mtu(std::uint32_t code) {
  return code >= 1 && code <= 5 ? std::optional(128U << code) : std::nullopt;
}

void set_timeout(QpPath& path, std::uint8_t timeout, std::uint8_t retries, std::uint8_t rnr_retries) {
  constexpr std::uint8_t kLongestTimeout = 31, kMaxRetries = 7;
  if (timeout > kLongestTimeout || retries > kMaxRetries || rnr_retries > kMaxRetries) return;
  path.timeout = timeout;
  path.retries = retries;
  path.rnr_retries = rnr_retries;
}

}  // namespace

std::optional<std::string_view> failed_verb(const trace_record& record) {
  // The first means that the kernel lacks this method, and libibverbs then sends an older one.
  if (record.error == 0 || record.error == EPROTONOSUPPORT || (record.flags & TRACE_NO_DMA_BUF) != 0) return {};
  switch (record.kind) {
    case TRACE_OPEN: return "open_device";
    case TRACE_CREATE_QP: return "create_qp";
    case TRACE_MODIFY_QP: return "modify_qp";
    case TRACE_DESTROY_QP: return (record.flags & TRACE_DEVX) != 0 ? "destroy_devx_object" : "destroy_qp";
    default: break;
  }
  const bool of_a_driver = record.object != kCommand && (record.object & UVERBS_ID_NS_MASK) != 0;
  if (of_a_driver && record.driver != RDMA_DRIVER_MLX5) return {};
  for (const VerbRow& row : kVerbRows) {
    if (row.object == record.object && row.method == record.method) return row.verb;
  }
  return {};
}

Qp requested_qp(const trace_record& record) {
  using enum QpType;
  Qp qp{.qpn = record.qpn & 0xffffff};
  if ((record.flags & TRACE_DEVX) != 0) {
    constexpr std::array kFirmwareTransports{Rc, Uc, Ud, XrcIni};
    qp.type = record.qp_type < kFirmwareTransports.size() ? kFirmwareTransports[record.qp_type] : Driver;
    qp.subtype = kDevxSubtype;
    return qp;
  }
  constexpr std::pair<int, QpType> kTypes[] = {{IB_UVERBS_QPT_RC, Rc},          {IB_UVERBS_QPT_UC, Uc},
                                               {IB_UVERBS_QPT_UD, Ud},          {IB_UVERBS_QPT_RAW_PACKET, RawPacket},
                                               {IB_UVERBS_QPT_XRC_INI, XrcIni}, {IB_UVERBS_QPT_XRC_TGT, XrcTgt},
                                               {IB_UVERBS_QPT_DRIVER, Driver}};
  for (const auto& [number, type] : kTypes) {
    if (number == record.qp_type) qp.type = type;
  }
  return qp;
}

std::optional<QpPath> path_after(const trace_record& record, const QpPath* before) {
  if ((record.flags & TRACE_TO_RESET) != 0) return std::nullopt;
  QpPath path = before != nullptr ? *before : QpPath();
  if ((record.flags & TRACE_HAS_ADDRESS) != 0) {
    path = {.gid = (record.flags & TRACE_HAS_GID) != 0 ? gid_at(record.gid) : std::nullopt,
            .lid = unicast_lid(record.lid),
            .service_level = record.service_level,
            .mtu = bytes_of_mtu(record.mtu)};
    if (record.port != 0) path.port = record.port;
    if (path.gid) path.gid_index = record.gid_index;
    if (path.gid) path.traffic_class = record.traffic_class;
  }
  if ((record.flags & TRACE_HAS_TIMEOUT) != 0) set_timeout(path, record.timeout, record.retries, record.rnr_retries);
  return path.gid || path.lid ? std::optional(path) : std::nullopt;
}

std::optional<QpPath> path_in_answer(const trace_answer& answer, const Qp& listed, bool infiniband) {
  // Offsets in struct ib_qp_attr. Those after the GID's own settings moved in Linux 5.13, so the port confirms them.
  enum : std::uint8_t { kMtu = 8, kRemoteQpn = 28, kGid = 72, kGidIndex = 92, kTrafficClass = 94, kServiceLevel = 96 };
  enum : std::uint8_t { kHasGid = 104, kLid = 112, kPort = 188, kTimeout = 192 };
  const std::uint8_t* const bytes = answer.attributes;
  const auto word = [&](std::size_t offset) {
    std::uint32_t value = 0;
    std::memcpy(&value, bytes + offset, sizeof value);
    return value;
  };
  if (listed.remote_qpn && listed.remote_qpn != word(kRemoteQpn)) return std::nullopt;
  const bool confirmed = listed.port == word(kPort);
  QpPath path{.port = listed.port, .mtu = bytes_of_mtu(word(kMtu))};
  if (!infiniband || (confirmed && (bytes[kHasGid] & 1) != 0)) path.gid = gid_at(bytes + kGid);
  if (path.gid) path.gid_index = bytes[kGidIndex];
  if (path.gid) path.traffic_class = bytes[kTrafficClass];
  // On RoCE, mlx5 does not give the service level back.
  if (confirmed && infiniband) path.service_level = bytes[kServiceLevel];
  if (confirmed && infiniband) path.lid = unicast_lid(word(kLid));
  const bool has_timeout = (listed.type == QpType::Rc || listed.type == QpType::XrcIni) && listed.state != QpState::Rtr;
  if (confirmed && has_timeout) set_timeout(path, bytes[kTimeout], bytes[kTimeout + 1], bytes[kTimeout + 2]);
  return path.gid || path.lid ? std::optional(path) : std::nullopt;
}

}  // namespace rdmatop::collector
