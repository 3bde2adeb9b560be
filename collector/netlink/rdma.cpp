#include "collector/netlink/rdma.hpp"

#include <algorithm>
#include <cerrno>

#include "collector/netlink/protocol.hpp"

namespace rdmatop::collector {

Result<RdmaNetlink> RdmaNetlink::open() { return RdmaNetlink(TRY(NetlinkSocket::open(NETLINK_RDMA))); }

Status RdmaNetlink::recovered(Status status) {
  if (!status) socket_ = TRY(NetlinkSocket::open(NETLINK_RDMA));
  return status;
}

Status RdmaNetlink::exchange(const NetlinkRequest& request, const ReplyHandler& handle, int max_reads) {
  return recovered(socket_.exchange(request, handle, max_reads));
}

Result<std::vector<NetlinkDevice>> RdmaNetlink::devices() {
  std::vector<NetlinkDevice> found;
  const NetlinkRequest request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET), NLM_F_DUMP);
  TRY(exchange(request, [&](std::string_view payload) {
    if (auto device = parse_device(payload)) found.push_back(std::move(*device));
  }));
  return found;
}

Result<NetlinkPort> RdmaNetlink::port(std::uint32_t device, int port) {
  NetlinkPort found;
  TRY(exchange(port_request(RDMA_NLDEV_CMD_PORT_GET, device, port),
               [&](std::string_view payload) { found = parse_port(payload); }));
  return found;
}

Result<Resources> RdmaNetlink::totals(std::uint32_t device) {
  Resources resources;
  TRY(exchange(device_request(RDMA_NLDEV_CMD_RES_GET, device).u8(kAttrDriverDetails, 1),
               [&](std::string_view payload) { parse_totals(payload, resources); }));
  resources.read_at = mono_now();
  return resources;
}

Result<std::vector<TrackedObject>> RdmaNetlink::objects(std::uint32_t device, ResourceKind kind) {
  // An SRQ with more scattered QPs than fit a buffer makes the dump repeat itself for ever.
  constexpr int kMaxReads = 128;
  std::vector<TrackedObject> found;
  TRY(exchange(
      device_request(dump_of(kind).command, device, NLM_F_DUMP),
      [&](std::string_view payload) { parse_objects(payload, kind, found); }, kMaxReads));
  return found;
}

Result<std::vector<Counter>> RdmaNetlink::hardware_counters(std::uint32_t device, int port) {
  std::vector<Counter> counters;
  TRY(exchange(port_request(RDMA_NLDEV_CMD_STAT_GET, device, port),
               [&](std::string_view payload) { counters = parse_hardware_counters(payload, mono_now()); }));
  return counters;
}

Result<std::vector<BoundCounters>> RdmaNetlink::bound_counters(std::uint32_t device, int port) {
  constexpr int kMaxReads = 32;
  std::vector<BoundCounters> sets;
  TRY(exchange(
      port_request(RDMA_NLDEV_CMD_STAT_GET, device, port, NLM_F_DUMP)
          .u32(RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP),
      [&](std::string_view payload) { parse_bound_counters(payload, mono_now(), sets); }, kMaxReads));
  return sets;
}

Status RdmaNetlink::start_qp_dump(std::uint32_t device) {
  return socket_.send(device_request(RDMA_NLDEV_CMD_RES_QP_GET, device, NLM_F_DUMP).u8(kAttrDriverDetails, 1));
}

Result<bool> RdmaNetlink::read_qp_dump(std::vector<Qp>& qps, std::size_t read_bytes) {
  return socket_.receive([&](std::string_view payload) { parse_qps(payload, qps); }, read_bytes);
}

Result<std::size_t> RdmaNetlink::qps_by_number(std::uint32_t device, int port, std::span<const std::uint32_t> numbers,
                                               std::vector<Qp>& qps) {
  NetlinkRequest request = port_request(RDMA_NLDEV_CMD_RES_QP_GET, device, port);
  request.u32(RDMA_NLDEV_ATTR_RES_LQPN, 0);
  std::size_t elsewhere = 0;
  int failure = 0;
  const ReplyHandler add = [&](std::string_view payload) { parse_qps(payload, qps); };
  const auto refused = [&](int errno_value) {
    if (errno_value == EAGAIN) {
      ++elsewhere;
    } else if (errno_value != ENOENT) {
      failure = errno_value;
    }
  };
  while (!numbers.empty()) {
    const auto batch = numbers.first(std::min(numbers.size(), NetlinkSocket::kLargestBatch));
    TRY(recovered(socket_.exchange_batch(request, batch, add, refused)));
    if (failure != 0) return errno_error("the kernel refused to describe a QP", failure);
    numbers = numbers.subspan(batch.size());
  }
  return elsewhere;
}

}  // namespace rdmatop::collector
