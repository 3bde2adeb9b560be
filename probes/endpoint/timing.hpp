#pragma once

#include <vector>

#include "os/stop_flag.hpp"
#include "probes/endpoint/verbs_resources.hpp"
#include "probes/protocol/endpoint.hpp"

/// The measurements: a ping-pong for latency, and a stream of writes for bandwidth.
namespace rdmatop::probes {

inline constexpr std::uint32_t kPingBytes = 8;
inline constexpr std::uint32_t kStreamMessageBytes = 64 << 10;
/// How long a measurement polls before it starts to sleep.
inline constexpr Duration kPingSpin = 5ms;

/// Sends back what arrives on the first QP.
class Echoer {
 public:
  explicit Echoer(VerbsResources& resources) : resources_(resources) {}

  Checked<> start(std::uint32_t count);
  /// True if it answered a message. A failure just ends the echo: the other end reports the silence.
  bool step();
  bool active() const { return answered_ < count_; }

 private:
  Checked<bool> answer();
  Checked<> expect_next();

  VerbsResources& resources_;
  std::uint32_t count_ = 0, posted_ = 0, answered_ = 0;
};

/// Times `count` round trips, or as many as fit in the timeout. One thread drives both ends where `echoer` is
/// in this process, so the probe takes one core at most.
Checked<std::vector<Duration>> time_round_trips(VerbsResources& resources, Endpoint& echoer, std::uint32_t count,
                                                StopFlag stop);

/// Keeps the QPs full of writes for `span`, and returns the acknowledged bits per second.
Checked<double> stream_writes(VerbsResources& resources, Duration span, StopFlag stop);

}  // namespace rdmatop::probes
