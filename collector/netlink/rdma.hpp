#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "collector/netlink/replies.hpp"
#include "collector/netlink/socket.hpp"

namespace rdmatop::collector {

/// RDMA netlink requests. All but set_counting_by_process() only read, and are open to any user.
class RdmaNetlink {
 public:
  static Result<RdmaNetlink> open();

  Result<std::vector<NetlinkDevice>> devices();
  Result<NetlinkPort> port(std::uint32_t device, int port);
  /// One walk of the kernel's tables and no firmware command. Counts drivers' own QP types too.
  Result<Resources> totals(std::uint32_t device);
  /// Every object of a kind other than QP. Quadratic in their number.
  Result<std::vector<TrackedObject>> objects(std::uint32_t device, ResourceKind kind);
  /// All of a port's hw_counters, in one request.
  Result<std::vector<Counter>> hardware_counters(std::uint32_t device, int port);
  Result<std::vector<BoundCounters>> bound_counters(std::uint32_t device, int port);
  /// Makes the driver keep separate counters for each thread that creates QPs from now on. Needs CAP_NET_ADMIN.
  Status set_counting_by_process(std::uint32_t device, int port, bool on);

  /// Starts the QP dump. The socket then serves nothing else until that ends.
  Status start_qp_dump(std::uint32_t device);
  /// Appends one buffer of the dump. True at its end.
  Result<bool> read_qp_dump(std::vector<Qp>& qps, std::size_t read_bytes);
  /// Appends those of `numbers` that are QPs on this port. Returns how many more exist but are not on it, as QPs in
  /// RESET are not.
  Result<std::size_t> qps_by_number(std::uint32_t device, int port, std::span<const std::uint32_t> numbers,
                                    std::vector<Qp>& qps);

 private:
  explicit RdmaNetlink(NetlinkSocket socket) : socket_(std::move(socket)) {}
  /// A failed exchange can leave replies unread, so the socket is replaced.
  Status exchange(const NetlinkRequest& request, const ReplyHandler& handle, int max_reads = 1024);
  Status recovered(Status status);

  NetlinkSocket socket_;
};

/// The number under which the kernel tracks QP 0 or 1, which every port has its own of.
constexpr std::uint32_t special_qp_number(int port, std::uint32_t qpn) {
  return static_cast<std::uint32_t>(port) << 24 | qpn;
}

}  // namespace rdmatop::collector
