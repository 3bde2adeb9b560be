// Whatever a peer sends: the handshake, and the messages after it.
#include <cstdlib>

#include "probes/protocol/codec.hpp"
#include "probes/protocol/handshake.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rdmatop::probes;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);

  // A value has one encoding, so what is accepted must come out the same again.
  if (const auto envelope = decode_envelope(bytes); envelope && encode(*envelope) != bytes) std::abort();
  if (const auto reply = decode_reply(bytes); reply && encode(*reply) != bytes) std::abort();

  static const std::string kGreeting = *make_greeting();
  static const std::string kHello = *make_hello("token", kGreeting);
  std::ignore = check_greeting(bytes);
  if (hello_proves_token("token", kGreeting, bytes) || check_admission(bytes, "token", kGreeting, kHello)) std::abort();
  return 0;
}
