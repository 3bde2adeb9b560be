#include "probes/peer/remote_end.hpp"

#include <cerrno>

#include "probes/end/patience.hpp"
#include "probes/peer/codec.hpp"

namespace rdmatop::probes {
namespace {

/// Looks at the socket only now and then: a system call in every round would add to the latency measured.
void echo_until_asked(const Channel& channel, Agent& agent, Duration idle) {
  constexpr unsigned kPollsBetweenLooks = 256;
  Patience patience(idle, 5ms);
  for (unsigned empty_polls = 1; agent.echoing(); ++empty_polls) {
    if (agent.pump()) {
      patience.renew();
      empty_polls = 0;
    } else if (!patience.lasts() || (empty_polls % kPollsBetweenLooks == 0 && channel.readable())) {
      return;
    }
  }
}

Status serve_one(Channel& channel, Agent& agent, Duration idle) {
  const MonoTime deadline = mono_now() + idle;
  echo_until_asked(channel, agent, idle);
  const std::string frame = TRY(channel.read_frame(deadline));
  const std::optional<Envelope> envelope = decode_envelope(frame);
  if (!envelope) return Error{"a request made no sense"};
  const std::string reply = encode(agent.call(*envelope));
  return channel.write_frame(reply, mono_now() + idle);
}

}  // namespace

Result<Reply> RemoteEnd::exchange(const Envelope& envelope) {
  const MonoTime deadline = mono_now() + answer_time_;
  TRY(channel_.write_frame(encode(envelope), deadline));
  const std::string frame = TRY(channel_.read_frame(deadline));
  std::optional<Reply> reply = decode_reply(frame);
  if (!reply) return Error{"an answer made no sense"};
  // The stop flag that this speaks of is the other process's.
  const auto* fault = std::get_if<Fault>(&*reply);
  if (fault != nullptr && fault->cause == ProbeFailure::Interrupted) return Error{"the other end was stopped"};
  return *std::move(reply);
}

Reply RemoteEnd::call(const Envelope& envelope) {
  if (lost_) return *lost_;
  Result<Reply> reply = exchange(envelope);
  if (reply) return *std::move(reply);
  if (reply.error().errno_value == EINTR) return lost_.emplace(interruption());
  return lost_.emplace(Fault{ProbeFailure::PeerLost, "control connection",
                             "the control connection to the listener failed: " + reply.error().message,
                             reply.error().errno_value});
}

SessionEnd serve_requests(Channel& channel, Agent& agent, const SessionLimits& limits) {
  const MonoTime end = mono_now() + limits.lifetime;
  std::uint64_t requests = 0;
  for (; requests < limits.requests && mono_now() < end; ++requests) {
    const Status served = serve_one(channel, agent, limits.idle);
    if (served) continue;
    if (served.error().errno_value == ETIMEDOUT) return {requests, "it fell silent"};
    return {requests, served.error().errno_value == ECONNRESET ? "" : served.error().message};
  }
  return {requests, "it reached the limit of one session"};
}

}  // namespace rdmatop::probes
