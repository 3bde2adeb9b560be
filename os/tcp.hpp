#pragma once

#include <netdb.h>
#include <sys/socket.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop {

/// A TCP address, which need not be on the RDMA network.
struct Address {
  std::string host;
  std::uint16_t port = 0;

  std::string text() const;
};

/// HOST:PORT, [IPV6]:PORT, or a host alone, taken apart. Each command has its own rules for the parts.
struct AddressParts {
  std::string_view host;  ///< Without its brackets.
  bool bracketed = false;
  bool has_port = false;
  std::optional<std::uint16_t> port;  ///< Unknown where it is missing, or is not a port number.
};
AddressParts split_address(std::string_view text);

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;
Result<AddressList> resolve_address(const Address& address);
Address numeric_address(const sockaddr_storage& address, socklen_t length);

/// Non-blocking, and with TCP_NODELAY. On failure it is not open, and errno says why.
UniqueFd open_tcp_socket(int family);

struct ListeningSocket {
  UniqueFd fd;      ///< Non-blocking. The connections that it accepts inherit TCP_NODELAY.
  Address address;  ///< As bound: numeric, and with the port that the kernel chose for 0.
};
/// An empty host means every address of this host.
Result<ListeningSocket> open_listening_socket(const Address& address);

}  // namespace rdmatop
