#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/result.hpp"

struct nl_msg;
struct nl_sock;

namespace rdmatop::collector {

class NetlinkRequest {
 public:
  /// `name` is for the log.
  NetlinkRequest(std::string name, int type, int flags);
  /// The fixed header that some families put before the attributes.
  NetlinkRequest& header(std::string_view bytes);
  NetlinkRequest& u8(int type, std::uint8_t value);
  NetlinkRequest& u32(int type, std::uint32_t value);
  NetlinkRequest& text(int type, const std::string& value);
  /// The attributes that `add` adds go inside this one.
  NetlinkRequest& nested(int type, const std::function<void()>& add);
  std::string_view bytes() const;
  const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::unique_ptr<nl_msg, void (*)(nl_msg*)> message_;
};

/// Gets the payload of one reply message.
using ReplyHandler = std::function<void(std::string_view payload)>;

/// Hands each message of a datagram to `handle`. True if it ends the reply.
Result<bool> read_datagram(std::string_view datagram, const ReplyHandler& handle);

class NetlinkSocket {
 public:
  /// The kernel sizes dump buffers by the longest read on the socket, up to this, and starts its walk again for each.
  static constexpr std::size_t kLargestRead = 32768;
  /// This many replies always fit a default receive buffer.
  static constexpr std::size_t kLargestBatch = 32;

  static Result<NetlinkSocket> open(int protocol);

  Status send(const NetlinkRequest& request);
  /// Reads one datagram, which makes the kernel prepare the next. True at the end of the reply.
  Result<bool> receive(const ReplyHandler& handle, std::size_t read_bytes = kLargestRead);
  /// Sends, and reads the whole reply. Fails with E2BIG past `max_reads`, since some dumps never end.
  Status exchange(const NetlinkRequest& request, const ReplyHandler& handle, int max_reads = 1024);
  /// Sends `request` once for each value, which replaces its last attribute, all in one call. Refusals go to `refused`.
  Status exchange_batch(const NetlinkRequest& request, std::span<const std::uint32_t> values,
                        const ReplyHandler& handle, const std::function<void(int errno_value)>& refused);

 private:
  explicit NetlinkSocket(nl_sock* socket);
  Status send_bytes(std::string_view bytes);

  std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket_;
};

}  // namespace rdmatop::collector
