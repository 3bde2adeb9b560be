#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/result.hpp"

/// Both ends prove that they know the token, which is never sent. The client proves it first, so that the listener
/// gives an unknown client nothing to test guesses against.
///
///   listener  greeting:  "RDMATOPP", 1 (2 bytes), "RDMATOPP", version (2), nonce (22)
///   client    hello:     "RDMATOPP", version (2), nonce (32), HMAC-SHA256(token, "client" + both greetings)
///   listener  admission: one byte, HMAC-SHA256(token, "listener" + both greetings) or zeros
///
/// rdmatop 0.1.0 speaks version 1. It reads the listener's real version as part of a nonce, and so stays long enough
/// to be told to upgrade. The version changes only if the framing does; messages can grow without it (codec.hpp).
namespace rdmatop::probes {

inline constexpr std::size_t kGreetingBytes = 42;
inline constexpr std::size_t kProofBytes = 32;
inline constexpr std::size_t kHelloBytes = kGreetingBytes + kProofBytes;
inline constexpr std::size_t kAdmissionBytes = 1 + kProofBytes;

enum class Admission : char { Admitted, WrongToken, Busy };

Result<std::string> make_greeting();
/// Takes the start of a greeting or a hello, however short. Another version fails with EPROTONOSUPPORT.
Status check_greeting(std::string_view start);
bool is_version_1(std::string_view start);
/// The answer that makes a 0.1.0 client, once admitted, print that it must be upgraded.
std::string version_1_upgrade_notice();

Result<std::string> make_hello(std::string_view token, std::string_view listener_greeting);
bool hello_proves_token(std::string_view token, std::string_view listener_greeting, std::string_view hello);

std::string make_admission(Admission admission, std::string_view token, std::string_view listener_greeting,
                           std::string_view hello);
/// Fails with EBUSY if the listener is busy, and with EKEYREJECTED if the tokens differ.
Status check_admission(std::string_view answer, std::string_view token, std::string_view listener_greeting,
                       std::string_view hello);

}  // namespace rdmatop::probes
