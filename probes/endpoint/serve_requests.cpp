#include "probes/endpoint/serve_requests.hpp"

#include <cerrno>

#include "probes/endpoint/poll_timer.hpp"
#include "probes/protocol/codec.hpp"

namespace rdmatop::probes {
namespace {

/// Looks at the socket only now and then: a system call in every round would add to the latency measured.
void echo_until_asked(const Channel& channel, LocalEndpoint& endpoint, Duration idle) {
  constexpr unsigned kPollsPerSocketCheck = 256;
  PollTimer timer(idle, 5ms);
  for (unsigned empty_polls = 1; endpoint.echoing(); ++empty_polls) {
    if (endpoint.pump()) {
      timer.restart();
      empty_polls = 0;
    } else if (!timer.keep_waiting() || (empty_polls % kPollsPerSocketCheck == 0 && channel.readable())) {
      return;
    }
  }
}

Status serve_one(Channel& channel, LocalEndpoint& endpoint, Duration idle) {
  const MonoTime deadline = mono_now() + idle;
  echo_until_asked(channel, endpoint, idle);
  const std::string frame = TRY(channel.read_frame(deadline));
  const std::optional<Envelope> envelope = decode_envelope(frame);
  if (!envelope) return Error{"a request made no sense"};
  const std::string reply = encode(endpoint.call(*envelope));
  return channel.write_frame(reply, mono_now() + idle);
}

}  // namespace

SessionEnd serve_requests(Channel& channel, LocalEndpoint& endpoint, const SessionLimits& limits) {
  const MonoTime end = mono_now() + limits.lifetime;
  std::uint64_t requests = 0;
  for (; requests < limits.requests && mono_now() < end; ++requests) {
    const Status served = serve_one(channel, endpoint, limits.idle);
    if (served) continue;
    if (served.error().errno_value == ETIMEDOUT) return {requests, "it fell silent"};
    return {requests, served.error().errno_value == ECONNRESET ? "" : served.error().message};
  }
  return {requests, "it reached the limit of one session"};
}

}  // namespace rdmatop::probes
