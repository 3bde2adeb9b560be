#include "probes/protocol/channel.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

namespace rdmatop::probes {
namespace {

/// How soon a stop flag is noticed by a thread that the signal did not wake.
constexpr int kStopCheckMs = 100;

Error connection_closed() { return {.message = "the other end closed the connection", .errno_value = ECONNRESET}; }

Status unless_transient(int error) {
  if (error == EAGAIN || error == EINTR) return {};
  return error == EPIPE || error == ECONNRESET ? connection_closed() : Error{errno_text(error), "", error};
}

}  // namespace

Status Channel::await(short event, MonoTime deadline) const {
  while (!stop_.raised()) {
    pollfd watched{.fd = socket_.get(), .events = event};
    if (::poll(&watched, 1, kStopCheckMs) > 0) return {};
    if (mono_now() >= deadline) return Error{.message = "timed out", .errno_value = ETIMEDOUT};
  }
  return Error{.message = "interrupted", .errno_value = EINTR};
}

bool Channel::readable() const {
  pollfd watched{.fd = socket_.get(), .events = POLLIN};
  return stop_.raised() || ::poll(&watched, 1, 0) > 0;
}

Status Channel::write(std::string_view bytes, MonoTime deadline) {
  while (true) {
    const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) TRY(unless_transient(errno));
    if (sent > 0) bytes.remove_prefix(sent);
    if (bytes.empty()) return {};
    TRY(await(POLLOUT, deadline));
  }
}

Result<std::string> Channel::read(std::size_t count, MonoTime deadline) {
  std::string bytes(count, '\0');
  for (std::size_t have = 0; have < count;) {
    TRY(await(POLLIN, deadline));
    const ssize_t got = ::recv(socket_.get(), &bytes[have], count - have, MSG_DONTWAIT);
    if (got == 0) return connection_closed();
    if (got < 0) TRY(unless_transient(errno));
    if (got > 0) have += got;
  }
  return bytes;
}

Status Channel::write_frame(std::string_view payload, MonoTime deadline) {
  const std::uint32_t length = htonl(payload.size());
  return write(std::string(reinterpret_cast<const char*>(&length), sizeof length).append(payload), deadline);
}

Result<std::string> Channel::read_frame(MonoTime deadline) {
  std::uint32_t length = 0;
  const std::string header = TRY(read(sizeof length, deadline));
  std::memcpy(&length, header.data(), sizeof length);
  if (ntohl(length) > kMaxFrameBytes) return Error{.message = "a message was too large", .errno_value = EMSGSIZE};
  return read(ntohl(length), deadline);
}

}  // namespace rdmatop::probes
