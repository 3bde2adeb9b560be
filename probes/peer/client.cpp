#include "probes/peer/client.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <thread>

#include "core/text.hpp"
#include "probes/protocol/handshake.hpp"

namespace rdmatop::probes {
namespace {

constexpr Duration kConnectTime = 5s;
constexpr Duration kConnectPause = 200ms;

/// A leading dash is refused because the name goes into suggested ssh commands.
bool is_host_name(std::string_view host) {
  const auto allowed = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(".-_:%", {&c, 1});
  };
  return !host.empty() && !host.starts_with('-') && std::all_of(host.begin(), host.end(), allowed);
}

Result<Channel> connect_socket(const addrinfo& target, StopFlag stop) {
  Channel channel(open_tcp_socket(target.ai_family), stop);
  if (channel.fd() < 0) return errno_error("socket", errno);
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
    if (greeting.size() < kGreetingBytes) TRY(check_greeting(greeting));
  }
  const std::string hello = TRY(make_hello(token, greeting));
  if (const Status usable = check_greeting(greeting); !usable) {
    // Our version, so that the listener's log names the mismatch too.
    std::ignore = channel.write(hello.substr(0, kGreetingBytes), deadline);
    return usable;
  }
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
    const int reason = error.errno_value;
    const bool permanent = reason == 0 || reason == EKEYREJECTED || reason == EPROTONOSUPPORT;
    if (!permanent && mono_now() < deadline && !stop.raised()) {
      std::this_thread::sleep_for(kConnectPause);
      continue;
    }
    if (error.hint.empty()) {
      error.hint = "start 'rdmatop probe listen " + address.text() + "' there, and open its TCP port in firewalls";
    }
    const bool local = reason == EMFILE || reason == ENFILE || reason == ENOMEM || reason == ENOBUFS || reason == EINTR;
    const bool answered = reason == EKEYREJECTED || reason == EPROTONOSUPPORT || reason == EBUSY;
    if (!local && !answered) error.errno_value = EHOSTUNREACH;
    return error;
  }
}

Result<Address> parse_address(std::string_view text, std::optional<std::uint16_t> default_port) {
  const auto refuse = [&](std::string_view why) {
    return Error{fmt::format("'{}' {}", text, why),
                 fmt::format("write it like 192.0.2.7:{0}, node17:{0} or [2001:db8::7]:{0}", kDefaultProbePort)};
  };
  const AddressParts parts = split_address(text);
  if (!is_host_name(parts.host)) return refuse("has no valid host name or address");
  const std::optional<std::uint16_t> port = parts.has_port ? parts.port : default_port;
  if (!port) return refuse(parts.has_port ? "has no valid port" : "needs both an address and a port");
  return Address{std::string(parts.host), *port};
}

}  // namespace rdmatop::probes
