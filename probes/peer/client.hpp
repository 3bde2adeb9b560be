#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/next_steps.hpp"
#include "core/result.hpp"
#include "os/tcp.hpp"
#include "probes/protocol/channel.hpp"

namespace rdmatop::probes {

/// HOST:PORT or [IPV6]:PORT. With a default port, also HOST or IPV6 alone.
Result<Address> parse_address(std::string_view text, std::optional<std::uint16_t> default_port);

/// Connects and does the handshake. For `wait`, it tries again while the listener is not up yet or is busy.
/// Fails with EHOSTUNREACH if no listener answers there; handshake.hpp has the errors of one that does.
Result<Channel> connect_to_listener(const Address& address, const std::string& token, Duration wait, StopFlag stop);

}  // namespace rdmatop::probes
