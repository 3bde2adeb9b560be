#include "exporters/prometheus/http/listener.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>

#include "core/text.hpp"

namespace rdmatop::exporters {
namespace {

std::string host_and_port(std::string_view host, std::string_view port) {
  return contains(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

void set_socket_flag(int fd, int level, int name, int value) { ::setsockopt(fd, level, name, &value, sizeof value); }

Result<Listener> listen_at(const addrinfo& address) {
  UniqueFd socket(::socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) return Error{errno_text(errno), "", errno};
  set_socket_flag(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  set_socket_flag(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  if (address.ai_family == AF_INET6) set_socket_flag(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);

  sockaddr_storage storage{};
  auto* bound = reinterpret_cast<sockaddr*>(&storage);
  socklen_t length = sizeof storage;
  if (::bind(socket.get(), address.ai_addr, address.ai_addrlen) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), bound, &length) != 0) {
    const int failure = errno;
    return Error{errno_text(failure), "", failure};
  }
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(bound, length, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  const std::string_view numbers = host.data();
  return Listener{std::move(socket), host_and_port(numbers, port.data()),
                  numbers.starts_with("127.") || numbers == "::1"};
}

Result<Listener> listen_at_host(const std::string& host, const std::string& port) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = ::getaddrinfo(host.c_str(), port.c_str(), &wanted, &found); failure != 0) {
    return Error{::gai_strerror(failure)};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  for (const addrinfo* candidate = found;; candidate = candidate->ai_next) {
    Result<Listener> listener = listen_at(*candidate);
    if (listener || listener.error().errno_value == EADDRINUSE || candidate->ai_next == nullptr) return listener;
  }
}

Result<Listener> listen_everywhere(const std::string& port) {
  Result<Listener> dual_stack = listen_at_host("::", port);
  if (dual_stack || dual_stack.error().errno_value == EADDRINUSE) return dual_stack;
  return listen_at_host("0.0.0.0", port);
}

}  // namespace

Result<ListenAddress> ListenAddress::parse(std::string_view text) {
  const Error malformed{fmt::format("'{}' is not ADDR:PORT", text),
                        "write 127.0.0.1:9879, [::1]:9879, or :9879 for every address; a port is at most 65535"};
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return malformed;
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.size() > 2 && host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const std::optional<std::uint64_t> port = parse_unsigned(text.substr(colon + 1));
  if (!port || *port > 65535 || host.find_first_of(bracketed ? "[]/" : "[]/:") != std::string_view::npos)
    return malformed;
  return ListenAddress{std::string(host), std::to_string(*port)};
}

Result<Listener> Listener::open(const ListenAddress& address) {
  Result<Listener> listener =
      address.host.empty() ? listen_everywhere(address.port) : listen_at_host(address.host, address.port);
  if (listener) return listener;
  const bool taken = listener.error().errno_value == EADDRINUSE;
  return listener.error()
      .within("cannot listen on " + host_and_port(address.host, address.port))
      .with_hint(
          taken ? fmt::format("see what has the port with: ss -ltnp 'sport = :{}', or choose another with --listen",
                              address.port)
                : "give --listen an address of this host, and a port from 1024 up");
}

}  // namespace rdmatop::exporters
