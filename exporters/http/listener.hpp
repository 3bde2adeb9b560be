#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"
#include "os/tcp.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::exporters {

/// The host is empty for every address of this host.
struct ListenAddress : Address {
  /// "127.0.0.1:9879", "[::1]:9879", "node417:9879" or ":9879". Port 0 asks for any free one.
  static Result<ListenAddress> parse(std::string_view text);
};

struct Listener {
  UniqueFd socket;      ///< Non-blocking.
  std::string address;  ///< As bound, in numbers.
  bool loopback = false;

  static Result<Listener> open(const ListenAddress& address);
};

}  // namespace rdmatop::exporters
