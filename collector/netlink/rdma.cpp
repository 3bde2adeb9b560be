#include "collector/netlink/rdma.hpp"

#include <fmt/format.h>
#include <netlink/netlink.h>

#include <algorithm>
#include <cerrno>

#include "collector/netlink/replies.hpp"
#include "os/log.hpp"

namespace rdmatop::collector {
namespace {

NetlinkRequest device_request(std::string_view name, int command, std::uint32_t device, int flags = 0) {
  NetlinkRequest request(fmt::format("{} dev {}", name, device), RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags);
  request.u32(RDMA_NLDEV_ATTR_DEV_INDEX, device);
  return request;
}

NetlinkRequest port_request(std::string_view name, int command, std::uint32_t device, int port, int flags = 0) {
  NetlinkRequest request = device_request(fmt::format("{} port {}", name, port), command, device, flags);
  request.u32(RDMA_NLDEV_ATTR_PORT_INDEX, port);
  return request;
}

}  // namespace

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
  const NetlinkRequest request("GET devices", RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET), NLM_F_DUMP);
  TRY(exchange(request, [&](std::string_view payload) {
    if (auto device = parse_device(payload)) found.push_back(std::move(*device));
  }));
  return found;
}

Result<NetlinkPort> RdmaNetlink::port(std::uint32_t device, int port) {
  NetlinkPort found;
  TRY(exchange(port_request("PORT_GET", RDMA_NLDEV_CMD_PORT_GET, device, port),
               [&](std::string_view payload) { found = parse_port(payload); }));
  return found;
}

Result<Resources> RdmaNetlink::totals(std::uint32_t device) {
  Resources resources;
  TRY(exchange(device_request("RES_GET", RDMA_NLDEV_CMD_RES_GET, device).u8(kAttrDriverDetails, 1),
               [&](std::string_view payload) { parse_totals(payload, resources); }));
  resources.read_at = mono_now();
  return resources;
}

Result<std::vector<TrackedObject>> RdmaNetlink::objects(std::uint32_t device, ResourceKind kind) {
  // An SRQ with more scattered QPs than fit a buffer makes the dump repeat forever.
  constexpr int kMaxReads = 128;
  std::vector<TrackedObject> found;
  TRY(exchange(
      device_request(fmt::format("dump {}", name_of(kind)), dump_of(kind).command, device, NLM_F_DUMP),
      [&](std::string_view payload) { parse_objects(payload, kind, found); }, kMaxReads));
  return found;
}

Result<std::vector<Counter>> RdmaNetlink::hardware_counters(std::uint32_t device, int port) {
  std::vector<Counter> counters;
  TRY(exchange(port_request("STAT_GET", RDMA_NLDEV_CMD_STAT_GET, device, port),
               [&](std::string_view payload) { counters = parse_hardware_counters(payload, mono_now()); }));
  return counters;
}

Result<std::vector<BoundCounters>> RdmaNetlink::bound_counters(std::uint32_t device, int port) {
  constexpr int kMaxReads = 32;
  std::vector<BoundCounters> sets;
  TRY(exchange(
      port_request("STAT_GET", RDMA_NLDEV_CMD_STAT_GET, device, port, NLM_F_DUMP)
          .u32(RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP),
      [&](std::string_view payload) { parse_bound_counters(payload, mono_now(), sets); }, kMaxReads));
  return sets;
}

Status RdmaNetlink::set_counting_by_process(std::uint32_t device, int port, bool on) {
  NetlinkRequest request = port_request("STAT_SET", RDMA_NLDEV_CMD_STAT_SET, device, port, NLM_F_ACK);
  request.u32(RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP)
      .u32(RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_AUTO)
      .u32(RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, on ? RDMA_COUNTER_MASK_PID : 0);
  return exchange(request, [](std::string_view) {});
}

Status RdmaNetlink::start_qp_dump(std::uint32_t device) {
  NetlinkRequest request = device_request("dump qp", RDMA_NLDEV_CMD_RES_QP_GET, device, NLM_F_DUMP);
  return logged("netlink", request.name(), [&] { return socket_.send(request.u8(kAttrDriverDetails, 1)); });
}

Result<bool> RdmaNetlink::read_qp_dump(std::vector<Qp>& qps, std::size_t read_bytes) {
  const ReplyHandler add = [&](std::string_view payload) { parse_qps(payload, qps); };
  return logged("netlink", "dump qp, next buffer", [&] { return socket_.receive(add, read_bytes); });
}

Result<std::size_t> RdmaNetlink::qps_by_number(std::uint32_t device, int port, std::span<const std::uint32_t> numbers,
                                               std::vector<Qp>& qps) {
  NetlinkRequest request = port_request("RES_QP_GET", RDMA_NLDEV_CMD_RES_QP_GET, device, port);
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
    TRY(recovered(
        logged("netlink", request.name(), [&] { return socket_.exchange_batch(request, batch, add, refused); })));
    if (failure != 0) return errno_error("the kernel refused to describe a QP", failure);
    numbers = numbers.subspan(batch.size());
  }
  return elsewhere;
}

}  // namespace rdmatop::collector
