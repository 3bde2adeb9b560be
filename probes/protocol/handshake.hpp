#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/result.hpp"

/// Both ends prove that they know the token, which never crosses the wire. The client goes first, so that a
/// client who connects is given nothing to test guesses against.
///
///   listener  greeting: "RDMATOPP", version (2 bytes), nonce (32)
///   client    hello:    its own greeting, HMAC-SHA256(token, "client" + both greetings)
///   listener  answer:  one byte, HMAC-SHA256(token, "listener" + both greetings) or zeros
///
/// The first ten bytes stay the same in every version.
namespace rdmatop::probes {

inline constexpr std::size_t kGreetingBytes = 42;
inline constexpr std::size_t kProofBytes = 32;
inline constexpr std::size_t kHelloBytes = kGreetingBytes + kProofBytes;
inline constexpr std::size_t kAdmissionBytes = 1 + kProofBytes;

enum class Admission : char { Admitted, WrongToken, Busy };

Result<std::string> make_greeting();
/// Refuses the start of a greeting, however short, as soon as it can be told from ours.
Status check_greeting(std::string_view start);

Result<std::string> make_hello(std::string_view token, std::string_view listener_greeting);
bool hello_proves_token(std::string_view token, std::string_view listener_greeting, std::string_view hello);

std::string make_admission(Admission admission, std::string_view token, std::string_view listener_greeting,
                           std::string_view hello);
/// Fails with EBUSY where trying again may help.
Status check_admission(std::string_view answer, std::string_view token, std::string_view listener_greeting,
                       std::string_view hello);

}  // namespace rdmatop::probes
