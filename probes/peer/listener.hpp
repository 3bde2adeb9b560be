#pragma once

#include <functional>
#include <optional>
#include <string>

#include "probes/endpoint/local_endpoint.hpp"
#include "probes/peer/client.hpp"

namespace rdmatop::probes {

struct ListenerOptions {
  Address address;
  std::string token;
  EndpointOptions endpoint;
  std::uint64_t sessions = UINT64_MAX;  ///< It ends after serving this many clients.
  std::optional<Duration> idle_exit;    ///< Or after this long without one.
  /// Gets one line for each event, from any thread.
  std::function<void(const std::string&)> log;
};

/// The far end of probes from other hosts. Returns when its work is done or `endpoint.stop` is raised.
Status run_listener(const ListenerOptions& options);
/// The same on a socket that is already open, whether or not there is a port to offer.
void serve_clients(const ListenerOptions& options, ListeningSocket socket);

}  // namespace rdmatop::probes
