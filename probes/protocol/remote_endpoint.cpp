#include "probes/protocol/remote_endpoint.hpp"

#include <cerrno>

#include "probes/heartbeat.hpp"
#include "probes/protocol/codec.hpp"

namespace rdmatop::probes {

namespace {

/// Bounds a request, whatever the other end claims.
constexpr Duration kMaxWorkingTime = 10min;

}  // namespace

Result<Reply> RemoteEndpoint::read_answer() {
  for (const MonoTime end = mono_now() + kMaxWorkingTime; mono_now() < end; heartbeat()) {
    const std::string frame = TRY(channel_.read_frame(mono_now() + answer_time_));
    Result<Reply> reply = decode_reply(frame);
    if (!reply) return reply.error().within("invalid answer");
    if (!std::holds_alternative<Working>(*reply)) return reply;
  }
  return Error{"the other end does not finish the request", "", ETIMEDOUT};
}

Result<Reply> RemoteEndpoint::exchange(Envelope envelope) {
  envelope.wants_progress = true;
  TRY(channel_.write_frame(encode(envelope), mono_now() + answer_time_));
  heartbeat();
  Reply reply = TRY(read_answer());
  // Here, Interrupted would mean that this process was stopped.
  const auto* fault = std::get_if<Fault>(&reply);
  if (fault != nullptr && fault->failure == ProbeFailure::Interrupted) return Error{"the other end was stopped"};
  return reply;
}

Reply RemoteEndpoint::call(const Envelope& envelope) {
  if (lost_) return *lost_;
  Result<Reply> reply = exchange(envelope);
  if (reply) return *std::move(reply);
  if (reply.error().errno_value == EINTR) return lost_.emplace(interruption());
  return lost_.emplace(Fault{ProbeFailure::PeerLost, "control connection",
                             "the control connection to the listener failed: " + reply.error().message,
                             reply.error().errno_value});
}

}  // namespace rdmatop::probes
