#include "exporters/http/listener.hpp"

#include <fmt/core.h>

#include <cerrno>

namespace rdmatop::exporters {

Result<ListenAddress> ListenAddress::parse(std::string_view text) {
  const AddressParts parts = split_address(text);
  const bool empty_brackets = parts.bracketed && parts.host.empty();
  if (!parts.port || empty_brackets || parts.host.find_first_of("[]/") != std::string_view::npos) {
    return Error{fmt::format("'{}' is not ADDR:PORT", text),
                 "write 127.0.0.1:9879, [::1]:9879, or :9879 for every address; a port is at most 65535"};
  }
  return ListenAddress{{std::string(parts.host), *parts.port}};
}

Result<Listener> Listener::open(const ListenAddress& address) {
  Result<ListeningSocket> opened = open_listening_socket(address);
  if (opened) {
    const Address& bound = opened->address;
    return Listener{std::move(opened->fd), bound.text(), bound.host.starts_with("127.") || bound.host == "::1"};
  }
  const bool taken = opened.error().errno_value == EADDRINUSE;
  return opened.error().with_hint(
      taken ? fmt::format("see what has the port with: ss -ltnp 'sport = :{}', or choose another with --listen",
                          address.port)
            : "give --listen an address of this host, and a port from 1024 up");
}

}  // namespace rdmatop::exporters
