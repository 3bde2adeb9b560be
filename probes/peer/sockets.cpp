#include "probes/peer/sockets.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <thread>

#include "probes/protocol/handshake.hpp"

namespace rdmatop::probes {
namespace {

constexpr Duration kConnectTime = 5s;
constexpr Duration kConnectPause = 200ms;

Result<Channel> connect_socket(const addrinfo& target, StopFlag stop) {
  Channel channel(open_tcp_socket(target.ai_family), stop);
  int error = ::connect(channel.fd(), target.ai_addr, target.ai_addrlen) == 0 ? 0 : errno;
  if (error == EINPROGRESS) {
    TRY(channel.await(POLLOUT, mono_now() + kConnectTime));
    socklen_t length = sizeof error;
    ::getsockopt(channel.fd(), SOL_SOCKET, SO_ERROR, &error, &length);
  }
  if (error != 0) return Error{errno_text(error), "", error};
  return channel;
}

Status handshake(Channel& channel, const std::string& token) {
  const MonoTime deadline = mono_now() + 2 * kConnectTime;
  std::string greeting;
  while (greeting.size() < kGreetingBytes) {
    greeting += TRY(channel.read(1, deadline));
    TRY(check_greeting(greeting));
  }
  const std::string hello = TRY(make_hello(token, greeting));
  TRY(channel.write(hello, deadline));
  const std::string answer = TRY(channel.read(kAdmissionBytes, deadline));
  return check_admission(answer, token, greeting, hello);
}

Result<Channel> connect_once(const Address& address, const std::string& token, StopFlag stop) {
  const AddressList list = TRY(resolve_address(address));
  Result<Channel> channel = connect_socket(*list, stop);
  for (const addrinfo* other = list->ai_next; !channel && other != nullptr; other = other->ai_next) {
    channel = connect_socket(*other, stop);
  }
  if (channel) TRY(handshake(*channel, token));
  return channel;
}

}  // namespace

Result<Channel> connect_to_listener(const Address& address, const std::string& token, Duration wait, StopFlag stop) {
  const MonoTime deadline = mono_now() + wait;
  while (true) {
    Result<Channel> channel = connect_once(address, token, stop);
    if (channel) return channel;
    Error error = channel.error().within("cannot use the listener at " + address.text());
    // An error without an errno is a refusal that waiting does not mend.
    if (error.errno_value != 0 && mono_now() < deadline && !stop.raised()) {
      std::this_thread::sleep_for(kConnectPause);
      continue;
    }
    if (error.hint.empty()) {
      error.hint = "start 'rdmatop probe listen " + address.text() + "' there, and let its TCP port through firewalls";
    }
    return error;
  }
}

Result<ListeningSocket> listen_on(const Address& address) {
  if (address.host.empty()) return Error{"the listener needs an explicit address"};
  Result<ListeningSocket> socket = open_listening_socket(address);
  if (socket || !socket.error().hint.empty()) return socket;
  return socket.error().with_hint("give an address of this host and a free port ('ip address', 'ss -ltnp')");
}

std::optional<Accepted> accept_from(const ListeningSocket& socket) {
  sockaddr_storage from{};
  socklen_t length = sizeof from;
  UniqueFd fd(::accept4(socket.fd.get(), reinterpret_cast<sockaddr*>(&from), &length, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!fd) return std::nullopt;
  return Accepted{std::move(fd), numeric_address(from, length)};
}

}  // namespace rdmatop::probes
