// Whatever a peer sends: the handshake, and the messages after it.
#include <cstdlib>

#include "probes/protocol/codec.hpp"
#include "probes/protocol/handshake.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rdmatop::probes;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);

  // What is accepted must survive being sent on, as a listener does to its XRC receiving processes.
  if (const auto envelope = decode_envelope(bytes)) {
    if (encode(*decode_envelope(encode(*envelope))) != encode(*envelope)) std::abort();
  }
  if (const auto reply = decode_reply(bytes); reply && encode(*decode_reply(encode(*reply))) != encode(*reply))
    std::abort();

  static const std::string kGreeting = *make_greeting();
  static const std::string kHello = *make_hello("token", kGreeting);
  if (check_greeting(bytes) && is_version_1(bytes)) std::abort();
  if (hello_proves_token("token", kGreeting, bytes) || check_admission(bytes, "token", kGreeting, kHello)) std::abort();
  return 0;
}
