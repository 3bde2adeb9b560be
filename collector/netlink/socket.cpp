#include "collector/netlink/socket.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <new>

#include "collector/netlink/libnl.hpp"
#include "os/log.hpp"

namespace rdmatop::collector {
namespace {

/// The errno in an error message or at the end of a dump; 0 for an acknowledgement or a good end.
int reported_errno(std::string_view payload) {
  constexpr int kLargestErrno = 4095;
  int code = 0;
  if (payload.size() >= sizeof code) std::memcpy(&code, payload.data(), sizeof code);
  return code < 0 && code >= -kLargestErrno ? -code : 0;
}

/// As read_datagram, but gives an error as a bare errno, which is cheaper: a scan gets thousands.
bool walk_datagram(std::string_view datagram, const ReplyHandler& handle, int& refusal) {
  int left = static_cast<int>(datagram.size());
  auto* header = reinterpret_cast<nlmsghdr*>(const_cast<char*>(datagram.data()));
  for (; LIBNL(nlmsg_ok)(header, left) != 0; header = LIBNL(nlmsg_next)(header, &left)) {
    const std::string_view payload(static_cast<const char*>(LIBNL(nlmsg_data)(header)), LIBNL(nlmsg_datalen)(header));
    if (header->nlmsg_type == NLMSG_DONE || header->nlmsg_type == NLMSG_ERROR) {
      refusal = reported_errno(payload);
      return true;
    }
    handle(payload);
  }
  return false;
}

/// Judged from the request, because RDMA's dumps do not set NLM_F_MULTI.
bool wants_more_than_one_message(const NetlinkRequest& request) {
  const auto* header = reinterpret_cast<const nlmsghdr*>(request.bytes().data());
  return (header->nlmsg_flags & (NLM_F_DUMP | NLM_F_ACK)) != 0;
}

}  // namespace

NetlinkRequest::NetlinkRequest(std::string name, int type, int flags)
    : name_(std::move(name)), message_(LIBNL(nlmsg_alloc_simple)(type, NLM_F_REQUEST | flags), LIBNL(nlmsg_free)) {
  if (!message_) throw std::bad_alloc();
}

NetlinkRequest& NetlinkRequest::header(std::string_view bytes) {
  LIBNL(nlmsg_append)(message_.get(), const_cast<char*>(bytes.data()), bytes.size(), NLMSG_ALIGNTO);
  return *this;
}

NetlinkRequest& NetlinkRequest::u8(int type, std::uint8_t value) {
  LIBNL(nla_put_u8)(message_.get(), type, value);
  return *this;
}

NetlinkRequest& NetlinkRequest::u32(int type, std::uint32_t value) {
  LIBNL(nla_put_u32)(message_.get(), type, value);
  return *this;
}

NetlinkRequest& NetlinkRequest::text(int type, const std::string& value) {
  LIBNL(nla_put_string)(message_.get(), type, value.c_str());
  return *this;
}

NetlinkRequest& NetlinkRequest::nested(int type, const std::function<void()>& add) {
  nlattr* nest = LIBNL(nla_nest_start)(message_.get(), type | NLA_F_NESTED);
  add();
  LIBNL(nla_nest_end)(message_.get(), nest);
  return *this;
}

std::string_view NetlinkRequest::bytes() const {
  const nlmsghdr* start = LIBNL(nlmsg_hdr)(message_.get());
  return {reinterpret_cast<const char*>(start), start->nlmsg_len};
}

Result<bool> read_datagram(std::string_view datagram, const ReplyHandler& handle) {
  int refusal = 0;
  const bool ended = walk_datagram(datagram, handle, refusal);
  if (refusal != 0) return errno_error("the kernel refused a netlink request", refusal);
  return ended;
}

NetlinkSocket::NetlinkSocket(nl_sock* socket) : socket_(socket, LIBNL(nl_socket_free)) {}

Result<NetlinkSocket> NetlinkSocket::open(int protocol) {
  TRY(libnl().status());
  NetlinkSocket opened(LIBNL(nl_socket_alloc)());
  if (!opened.socket_) return errno_error("cannot open a netlink socket", ENOMEM);
  const auto connect = [&] { return LIBNL(nl_connect)(opened.socket_.get(), protocol) >= 0; };
  const char* name = protocol == NETLINK_RDMA    ? "NETLINK_RDMA"
                     : protocol == NETLINK_ROUTE ? "NETLINK_ROUTE"
                                                 : "NETLINK_GENERIC";
  if (!logged("open", name, connect)) return errno_error("cannot open a netlink socket", errno);
  // libnl shrinks the receive buffer to 32 KiB, which a batch of replies would overrun.
  LIBNL(nl_socket_set_buffer_size)(opened.socket_.get(), 256 * 1024, 0);
  return opened;
}

Status NetlinkSocket::send_bytes(std::string_view bytes) {
  if (LIBNL(nl_sendto)(socket_.get(), const_cast<char*>(bytes.data()), bytes.size()) < 0) {
    return errno_error("cannot send a netlink request", errno);
  }
  return {};
}

Status NetlinkSocket::send(const NetlinkRequest& request) { return send_bytes(request.bytes()); }

Result<bool> NetlinkSocket::receive(const ReplyHandler& handle, std::size_t read_bytes) {
  alignas(nlmsghdr) std::array<char, kLargestRead> buffer;
  read_bytes = std::min(read_bytes, buffer.size());
  const ssize_t length =
      TEMP_FAILURE_RETRY(::recv(LIBNL(nl_socket_get_fd)(socket_.get()), buffer.data(), read_bytes, MSG_TRUNC));
  if (length < 0) return errno_error("cannot read a netlink reply", errno);
  if (static_cast<std::size_t>(length) > read_bytes) return errno_error("cannot read a netlink reply", EMSGSIZE);
  return read_datagram({buffer.data(), static_cast<std::size_t>(length)}, handle);
}

Status NetlinkSocket::exchange(const NetlinkRequest& request, const ReplyHandler& handle, int max_reads) {
  return logged("netlink", request.name(), [&]() -> Status {
    TRY(send(request));
    for (int reads = 0; reads < max_reads; ++reads) {
      const bool ended = TRY(receive(handle));
      if (ended || !wants_more_than_one_message(request)) return {};
    }
    return errno_error("a netlink dump did not end", E2BIG);
  });
}

Status NetlinkSocket::exchange_batch(const NetlinkRequest& request, std::span<const std::uint32_t> values,
                                     const ReplyHandler& handle, const std::function<void(int)>& refused) {
  constexpr std::size_t kReplyBytes = 2048;
  if (values.empty()) return {};
  std::string batch;
  for (const std::uint32_t value : values) {
    batch += request.bytes();
    std::memcpy(&batch[batch.size() - sizeof value], &value, sizeof value);
  }
  TRY(send_bytes(batch));

  alignas(nlmsghdr) std::array<std::array<char, kReplyBytes>, kLargestBatch> buffers;
  std::array<iovec, kLargestBatch> vectors{};
  std::array<mmsghdr, kLargestBatch> replies{};
  for (std::size_t i = 0; i < kLargestBatch; ++i) {
    vectors[i] = {buffers[i].data(), kReplyBytes};
    replies[i].msg_hdr = {.msg_iov = &vectors[i], .msg_iovlen = 1};
  }
  // The kernel has answered every request by the time the send returns.
  const int count =
      ::recvmmsg(LIBNL(nl_socket_get_fd)(socket_.get()), replies.data(), kLargestBatch, MSG_DONTWAIT, nullptr);
  if (count != static_cast<int>(values.size()))
    return errno_error("netlink replies were lost", count < 0 ? errno : ENOBUFS);
  for (int i = 0; i < count; ++i) {
    if ((replies[i].msg_hdr.msg_flags & MSG_TRUNC) != 0) return errno_error("cannot read a netlink reply", EMSGSIZE);
    int refusal = 0;
    walk_datagram({buffers[i].data(), replies[i].msg_len}, handle, refusal);
    if (refusal != 0) refused(refusal);
  }
  return {};
}

}  // namespace rdmatop::collector
