#pragma once

#include "probes/protocol/messages.hpp"

namespace rdmatop::probes {

/// One end of a path.
class Endpoint {
 public:
  virtual ~Endpoint() = default;
  virtual Reply call(const Envelope& envelope) = 0;
  /// Lets an end in this process answer an Echo. True if it had something to do.
  virtual bool pump() { return false; }

  template <class Asked>
  Checked<typename Asked::Answer> ask(Asked request, std::uint8_t process = 0) {
    Reply reply = call({process, std::move(request)});
    if (auto* answer = std::get_if<typename Asked::Answer>(&reply)) return std::move(*answer);
    if (const auto* fault = std::get_if<Fault>(&reply)) return *fault;
    return Fault{ProbeFailure::PeerLost, "control connection", "the answer does not match the request"};
  }
};

/// For a request that is invalid, or that comes in the wrong state.
inline Fault bad_request(std::string why) {
  return {ProbeFailure::CallFailed, "request", "refused: " + std::move(why)};
}

inline Fault interruption() { return {ProbeFailure::Interrupted, "waiting", "interrupted"}; }

}  // namespace rdmatop::probes
