#include "collector/netlink/counter_binding.hpp"

#include "collector/netlink/protocol.hpp"

namespace rdmatop::collector {

Status set_counting_by_process(std::uint32_t device, int port, bool on) {
  NetlinkSocket socket = TRY(NetlinkSocket::open(NETLINK_RDMA));
  NetlinkRequest request = port_request(RDMA_NLDEV_CMD_STAT_SET, device, port, NLM_F_ACK);
  request.u32(RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP)
      .u32(RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_AUTO)
      .u32(RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, on ? RDMA_COUNTER_MASK_PID : 0);
  return socket.exchange(request, [](std::string_view) {});
}

}  // namespace rdmatop::collector
