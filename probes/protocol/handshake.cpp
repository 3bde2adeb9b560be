#include "probes/protocol/handshake.hpp"

#include <fmt/format.h>
#include <gnutls/crypto.h>
#include <sys/random.h>

#include <cerrno>

namespace rdmatop::probes {
namespace {

constexpr std::string_view kMagic = "RDMATOPP";
constexpr int kProtocolVersion = 2;
constexpr std::size_t kHeaderBytes = kMagic.size() + 2;

std::string two_bytes(std::size_t number) { return {static_cast<char>(number >> 8), static_cast<char>(number & 0xff)}; }
std::string header(int version) { return std::string(kMagic) + two_bytes(version); }

int version_of(std::string_view greeting) {
  if (greeting.starts_with(header(1).append(kMagic))) greeting.remove_prefix(kHeaderBytes);
  return static_cast<std::uint8_t>(greeting[kHeaderBytes - 2]) << 8 |
         static_cast<std::uint8_t>(greeting[kHeaderBytes - 1]);
}

Result<std::string> with_nonce(std::string greeting) {
  const std::size_t start = greeting.size();
  greeting.resize(kGreetingBytes);
  if (::getentropy(&greeting[start], kGreetingBytes - start) != 0) return errno_error("getentropy", errno);
  return greeting;
}

/// Empty if GnuTLS fails, which matches no proof.
std::string proof(std::string_view role, std::string_view token, std::string_view greeting, std::string_view hello) {
  const std::string text = fmt::format("{}{}{}", role, greeting, hello.substr(0, kGreetingBytes));
  std::string digest(kProofBytes, '\0');
  const bool made =
      gnutls_hmac_fast(GNUTLS_MAC_SHA256, token.data(), token.size(), text.data(), text.size(), digest.data()) == 0;
  return made ? digest : "";
}

bool is_same_proof(std::string_view given, std::string_view right) {
  return given.size() == kProofBytes && right.size() == kProofBytes &&
         gnutls_memcmp(given.data(), right.data(), kProofBytes) == 0;
}

}  // namespace

Result<std::string> make_greeting() { return with_nonce(header(1) + header(kProtocolVersion)); }

Status check_greeting(std::string_view start) {
  if (!kMagic.starts_with(start.substr(0, kMagic.size()))) {
    return Error{"it does not speak rdmatop's probe protocol", "is 'rdmatop probe listen' on that port?"};
  }
  if (start.size() < kGreetingBytes || version_of(start) == kProtocolVersion) return {};
  if (is_version_1(start)) {
    return Error{"it runs rdmatop 0.1.0, whose probe protocol is too old", "upgrade rdmatop on that host",
                 EPROTONOSUPPORT};
  }
  return Error{fmt::format("it speaks version {} of the probe protocol, and this rdmatop only version {}",
                           version_of(start), kProtocolVersion),
               "upgrade rdmatop on this host", EPROTONOSUPPORT};
}

bool is_version_1(std::string_view start) { return start.size() >= kGreetingBytes && version_of(start) == 1; }

// A frame with a Fault as version 1 encodes it: the variant's index, call_failed, no step, the detail, and three zeros.
std::string version_1_upgrade_notice() {
  const std::string detail =
      "the listener runs a newer rdmatop, which 0.1.0 cannot probe: upgrade rdmatop on this host";
  const std::string fault =
      std::string{0, 20} + two_bytes(0) + two_bytes(detail.size()) + detail + std::string(12, '\0');
  return two_bytes(0) + two_bytes(fault.size()) + fault;
}

Result<std::string> make_hello(std::string_view token, std::string_view listener_greeting) {
  const std::string greeting = TRY(with_nonce(header(kProtocolVersion)));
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
  if (!answer.starts_with(static_cast<char>(Admission::Admitted)))
    return Error{"it refused the token", hint, EKEYREJECTED};
  if (is_same_proof(answer.substr(1), proof("listener", token, listener_greeting, hello))) return {};
  return Error{"it does not know the token", hint, EKEYREJECTED};
}

}  // namespace rdmatop::probes
