#include "os/tcp.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <array>
#include <cerrno>

#include "core/text.hpp"

namespace rdmatop {
namespace {

void set_socket_option(int fd, int level, int name, int value) { ::setsockopt(fd, level, name, &value, sizeof value); }

Result<ListeningSocket> listen_at(const addrinfo& address) {
  const auto failure = [](int error) { return Error{errno_text(error), "", error}; };
  UniqueFd fd = open_tcp_socket(address.ai_family);
  if (!fd) return failure(errno);
  set_socket_option(fd.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (address.ai_family == AF_INET6) set_socket_option(fd.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  sockaddr_storage bound{};
  socklen_t length = sizeof bound;
  if (::bind(fd.get(), address.ai_addr, address.ai_addrlen) != 0 || ::listen(fd.get(), SOMAXCONN) != 0 ||
      ::getsockname(fd.get(), reinterpret_cast<sockaddr*>(&bound), &length) != 0) {
    return failure(errno);
  }
  return ListeningSocket{std::move(fd), numeric_address(bound, length)};
}

Result<ListeningSocket> listen_at_host(const Address& address) {
  const AddressList list = TRY(resolve_address(address));
  for (const addrinfo* candidate = list.get();; candidate = candidate->ai_next) {
    Result<ListeningSocket> socket = listen_at(*candidate);
    if (socket || socket.error().errno_value == EADDRINUSE || candidate->ai_next == nullptr) return socket;
  }
}

Result<ListeningSocket> listen_everywhere(std::uint16_t port) {
  Result<ListeningSocket> dual_stack = listen_at_host({"::", port});
  if (dual_stack || dual_stack.error().errno_value == EADDRINUSE) return dual_stack;
  return listen_at_host({"0.0.0.0", port});
}

}  // namespace

std::string Address::text() const {
  return contains(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

AddressParts split_address(std::string_view text) {
  AddressParts parts{.host = text};
  const std::size_t colon = text.rfind(':');
  parts.has_port = colon != std::string_view::npos && (text.find(':') == colon || text[colon - 1] == ']');
  if (parts.has_port) {
    parts.host = text.substr(0, colon);
    const std::optional<std::uint64_t> number = parse_unsigned(text.substr(colon + 1));
    if (number && *number <= UINT16_MAX) parts.port = static_cast<std::uint16_t>(*number);
  }
  parts.bracketed = parts.host.starts_with('[') && parts.host.ends_with(']');
  if (parts.bracketed) parts.host = parts.host.substr(1, parts.host.size() - 2);
  return parts;
}

Result<AddressList> resolve_address(const Address& address) {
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

UniqueFd open_tcp_socket(int family) {
  UniqueFd fd(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (fd) set_socket_option(fd.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  return fd;
}

Result<ListeningSocket> open_listening_socket(const Address& address) {
  Result<ListeningSocket> socket = address.host.empty() ? listen_everywhere(address.port) : listen_at_host(address);
  if (!socket) return socket.error().within("cannot listen on " + address.text());
  return socket;
}

}  // namespace rdmatop
