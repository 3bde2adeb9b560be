#include "probes/protocol/remote_endpoint.hpp"

#include <cerrno>

#include "probes/protocol/codec.hpp"

namespace rdmatop::probes {

Result<Reply> RemoteEndpoint::exchange(const Envelope& envelope) {
  const MonoTime deadline = mono_now() + answer_time_;
  TRY(channel_.write_frame(encode(envelope), deadline));
  const std::string frame = TRY(channel_.read_frame(deadline));
  Result<Reply> reply = decode_reply(frame);
  if (!reply) return reply.error().within("invalid answer");
  // Here, Interrupted would mean that this process was stopped.
  const auto* fault = std::get_if<Fault>(&*reply);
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
