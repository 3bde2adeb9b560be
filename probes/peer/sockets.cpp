#include "probes/peer/sockets.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>
#include <thread>

#include "core/text.hpp"
#include "probes/peer/handshake.hpp"

namespace rdmatop::probes {
namespace {

constexpr Duration kConnectTime = 5s;
constexpr Duration kConnectPause = 200ms;
constexpr int kSocketKind = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

using AddressList = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Result<AddressList> resolve(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int failed = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
  if (failed != 0) return Error{::gai_strerror(failed), "check the host name, or give an address"};
  return AddressList(found, ::freeaddrinfo);
}

Address numeric_address(const sockaddr_storage& address, socklen_t length) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(reinterpret_cast<const sockaddr*>(&address), length, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), static_cast<std::uint16_t>(parse_unsigned(port.data()).value_or(0))};
}

void switch_on(int fd, int level, int option) {
  const int on = 1;
  ::setsockopt(fd, level, option, &on, sizeof on);
}

Result<Channel> connect_socket(const addrinfo& target, StopFlag stop) {
  Channel channel(UniqueFd(::socket(target.ai_family, kSocketKind, 0)), stop);
  int error = ::connect(channel.fd(), target.ai_addr, target.ai_addrlen) == 0 ? 0 : errno;
  if (error == EINPROGRESS) {
    TRY(channel.await(POLLOUT, mono_now() + kConnectTime));
    socklen_t length = sizeof error;
    ::getsockopt(channel.fd(), SOL_SOCKET, SO_ERROR, &error, &length);
  }
  if (error != 0) return Error{errno_text(error), "", error};
  switch_on(channel.fd(), IPPROTO_TCP, TCP_NODELAY);
  return channel;
}

Status shake_hands(Channel& channel, const std::string& token) {
  const MonoTime deadline = mono_now() + 2 * kConnectTime;
  std::string greeting;
  while (greeting.size() < kGreetingBytes) {
    greeting += TRY(channel.read(1, deadline));
    TRY(check_greeting(greeting));
  }
  const std::string hello = TRY(make_hello(token, greeting));
  TRY(channel.write(hello, deadline));
  const std::string verdict = TRY(channel.read(kVerdictBytes, deadline));
  return check_verdict(verdict, token, greeting, hello);
}

Result<Channel> connect_once(const Address& address, const std::string& token, StopFlag stop) {
  const AddressList list = TRY(resolve(address));
  Result<Channel> channel = connect_socket(*list, stop);
  for (const addrinfo* other = list->ai_next; !channel && other != nullptr; other = other->ai_next) {
    channel = connect_socket(*other, stop);
  }
  if (channel) TRY(shake_hands(*channel, token));
  return channel;
}

Result<ListeningSocket> bind_and_listen(const Address& address) {
  const AddressList list = TRY(resolve(address));
  UniqueFd fd(::socket(list->ai_family, kSocketKind, 0));
  switch_on(fd.get(), SOL_SOCKET, SO_REUSEADDR);
  sockaddr_storage bound{};
  socklen_t length = sizeof bound;
  if (!fd || ::bind(fd.get(), list->ai_addr, list->ai_addrlen) != 0 || ::listen(fd.get(), SOMAXCONN) != 0 ||
      ::getsockname(fd.get(), reinterpret_cast<sockaddr*>(&bound), &length) != 0) {
    const int error = errno;
    return Error{errno_text(error), "give an address of this host and a free port ('ip address', 'ss -ltnp')", error};
  }
  return ListeningSocket{std::move(fd), numeric_address(bound, length)};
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
  Result<ListeningSocket> socket = bind_and_listen(address);
  if (!socket) return socket.error().within("cannot listen on " + address.text());
  return socket;
}

std::optional<Accepted> accept_from(const ListeningSocket& socket) {
  sockaddr_storage from{};
  socklen_t length = sizeof from;
  UniqueFd fd(::accept4(socket.fd.get(), reinterpret_cast<sockaddr*>(&from), &length, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!fd) return std::nullopt;
  switch_on(fd.get(), IPPROTO_TCP, TCP_NODELAY);
  return Accepted{std::move(fd), numeric_address(from, length)};
}

}  // namespace rdmatop::probes
