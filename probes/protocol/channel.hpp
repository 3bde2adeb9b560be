#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"
#include "core/time.hpp"
#include "os/stop_flag.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::probes {

/// A stream socket on which nothing blocks past its deadline. A frame is a four-byte length and that many bytes.
/// Errors carry ETIMEDOUT, EINTR for a raised stop flag, or ECONNRESET once the other end has closed.
class Channel {
 public:
  static constexpr std::size_t kMaxFrameBytes = 64 << 10;

  Channel(UniqueFd socket, StopFlag stop) : socket_(std::move(socket)), stop_(stop) {}

  Status write(std::string_view bytes, MonoTime deadline);
  Result<std::string> read(std::size_t count, MonoTime deadline);
  Status write_frame(std::string_view payload, MonoTime deadline);
  Result<std::string> read_frame(MonoTime deadline);
  /// For POLLIN or POLLOUT.
  Status await(short event, MonoTime deadline) const;
  bool readable() const;
  int fd() const { return socket_.get(); }

 private:
  UniqueFd socket_;
  StopFlag stop_;
};

}  // namespace rdmatop::probes
