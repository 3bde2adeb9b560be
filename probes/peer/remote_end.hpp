#pragma once

#include <optional>
#include <string>

#include "probes/end/agent.hpp"
#include "probes/peer/channel.hpp"

/// The two sides of a Channel that carries requests.
namespace rdmatop::probes {

/// An Agent in another process. After one failure of the connection, every call gives that failure.
class RemoteEnd final : public End {
 public:
  RemoteEnd(Channel channel, Duration answer_time) : channel_(std::move(channel)), answer_time_(answer_time) {}
  Reply call(const Envelope& envelope) override;

 private:
  Result<Reply> exchange(const Envelope& envelope);

  Channel channel_;
  Duration answer_time_;
  std::optional<Fault> lost_;
};

struct SessionLimits {
  Duration idle = kLongestTimeout + 10s;
  Duration lifetime = 1h;
  std::uint64_t requests = 250'000;
};

struct SessionEnd {
  std::uint64_t requests = 0;
  std::string problem;  ///< Empty if the other end just hung up.
};

/// Answers requests until the other end hangs up, misbehaves or passes a limit.
SessionEnd serve_requests(Channel& channel, Agent& agent, const SessionLimits& limits);

}  // namespace rdmatop::probes
