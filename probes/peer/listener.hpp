#pragma once

#include <functional>
#include <optional>
#include <string>

#include "probes/endpoint/local_endpoint.hpp"
#include "probes/peer/address.hpp"

namespace rdmatop::probes {

struct ListenerOptions {
  Address address;
  std::string token;
  EndpointOptions endpoint;
  std::uint64_t sessions = 1000;      ///< It ends once it has served this many clients that knew the token.
  std::optional<Duration> idle_exit;  ///< Or once it has had no such client for this long.
  /// Gets one line for each event, from any thread.
  std::function<void(const std::string&)> log;
};

/// The far end of probes from other hosts. Returns when its work is done or `endpoint.stop` is raised.
Status run_listener(const ListenerOptions& options);

}  // namespace rdmatop::probes
