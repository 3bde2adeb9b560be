#include "probes/protocol/handshake.hpp"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <sys/random.h>

#include <cerrno>

#include "probes/protocol/messages.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::string_view kMagic = "RDMATOPP";
constexpr std::size_t kNonceAt = kMagic.size() + sizeof kProtocolVersion;

/// Empty, and so equal to no proof, if OpenSSL fails.
std::string proof(std::string_view role, std::string_view token, std::string_view greeting, std::string_view hello) {
  const std::string text = fmt::format("{}{}{}", role, greeting, hello.substr(0, kGreetingBytes));
  std::string digest(kProofBytes, '\0');
  const bool made = HMAC(EVP_sha256(), token.data(), static_cast<int>(token.size()),
                         reinterpret_cast<const unsigned char*>(text.data()), text.size(),
                         reinterpret_cast<unsigned char*>(digest.data()), nullptr) != nullptr;
  return made ? digest : "";
}

bool is_same_proof(std::string_view given, std::string_view right) {
  return given.size() == kProofBytes && right.size() == kProofBytes &&
         CRYPTO_memcmp(given.data(), right.data(), kProofBytes) == 0;
}

}  // namespace

Result<std::string> make_greeting() {
  std::string greeting(kMagic);
  greeting += {static_cast<char>(kProtocolVersion >> 8), static_cast<char>(kProtocolVersion & 0xff)};
  greeting.resize(kGreetingBytes);
  if (::getentropy(&greeting[kNonceAt], kGreetingBytes - kNonceAt) != 0) return errno_error("getentropy", errno);
  return greeting;
}

Status check_greeting(std::string_view start) {
  if (!kMagic.starts_with(start.substr(0, kMagic.size()))) {
    return Error{"it does not speak rdmatop's probe protocol", "is 'rdmatop probe listen' on that port?"};
  }
  if (start.size() < kNonceAt) return {};
  const int version =
      static_cast<std::uint8_t>(start[kNonceAt - 2]) << 8 | static_cast<std::uint8_t>(start[kNonceAt - 1]);
  if (version == kProtocolVersion) return {};
  return Error{
      fmt::format("it speaks version {} of the probe protocol, and this rdmatop version {}", version, kProtocolVersion),
      "run the same release of rdmatop on both hosts"};
}

Result<std::string> make_hello(std::string_view token, std::string_view listener_greeting) {
  const std::string greeting = TRY(make_greeting());
  return greeting + proof("client", token, listener_greeting, greeting);
}

bool hello_proves_token(std::string_view token, std::string_view listener_greeting, std::string_view hello) {
  return hello.size() == kHelloBytes &&
         is_same_proof(hello.substr(kGreetingBytes), proof("client", token, listener_greeting, hello));
}

std::string make_admission(Admission admission, std::string_view token, std::string_view listener_greeting,
                           std::string_view hello) {
  std::string answer(1, static_cast<char>(admission));
  if (admission == Admission::Admitted) answer += proof("listener", token, listener_greeting, hello);
  answer.resize(kAdmissionBytes);
  return answer;
}

Status check_admission(std::string_view answer, std::string_view token, std::string_view listener_greeting,
                       std::string_view hello) {
  if (answer.starts_with(static_cast<char>(Admission::Busy))) {
    return Error{"it is busy with other probes", "try again, or give --wait SECONDS", EBUSY};
  }
  const std::string hint = "give both ends the same RDMATOP_PROBE_TOKEN or --token-file";
  if (!answer.starts_with(static_cast<char>(Admission::Admitted))) return Error{"it refused the token", hint};
  if (is_same_proof(answer.substr(1), proof("listener", token, listener_greeting, hello))) return {};
  return Error{"it does not know the token", hint};
}

}  // namespace rdmatop::probes
