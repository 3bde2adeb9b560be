#pragma once

#include <optional>

#include "probes/protocol/channel.hpp"
#include "probes/protocol/endpoint.hpp"

namespace rdmatop::probes {

/// An endpoint in another process. Once the connection has failed, every call returns that failure.
class RemoteEndpoint final : public Endpoint {
 public:
  RemoteEndpoint(Channel channel, Duration answer_time) : channel_(std::move(channel)), answer_time_(answer_time) {}
  Reply call(const Envelope& envelope) override;

 private:
  Result<Reply> exchange(Envelope envelope);
  Result<Reply> read_answer();

  Channel channel_;
  Duration answer_time_;
  std::optional<Fault> lost_;
};

}  // namespace rdmatop::probes
