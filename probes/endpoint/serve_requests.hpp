#pragma once

#include <string>

#include "probes/endpoint/local_endpoint.hpp"
#include "probes/protocol/channel.hpp"

namespace rdmatop::probes {

struct SessionLimits {
  Duration idle = kMaxTimeout + 10s;
  Duration lifetime = 1h;
  std::uint64_t requests = 250'000;
};

struct SessionEnd {
  std::uint64_t requests = 0;
  std::string problem;  ///< Empty if the other end just hung up.
};

/// Answers requests until the other end hangs up, misbehaves or passes a limit.
SessionEnd serve_requests(Channel& channel, LocalEndpoint& endpoint, const SessionLimits& limits);

}  // namespace rdmatop::probes
