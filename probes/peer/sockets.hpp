#pragma once

#include <optional>
#include <string>

#include "probes/peer/address.hpp"
#include "probes/protocol/channel.hpp"

namespace rdmatop::probes {

/// Connects and shakes hands. For `wait`, it tries again while the listener is not up yet or is busy.
Result<Channel> connect_to_listener(const Address& address, const std::string& token, Duration wait, StopFlag stop);

/// Never on every address, unless the address itself says so.
Result<ListeningSocket> listen_on(const Address& address);

struct Accepted {
  UniqueFd fd;
  Address from;
};
std::optional<Accepted> accept_from(const ListeningSocket& socket);

}  // namespace rdmatop::probes
