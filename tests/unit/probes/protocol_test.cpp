#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cerrno>
#include <nlohmann/json.hpp>

#include "probes/protocol/codec.hpp"
#include "probes/protocol/handshake.hpp"

namespace rdmatop::probes {
namespace {

std::string cbor_of(std::string_view json) {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json::parse(json), bytes);
  return bytes;
}

template <class T>
void randomize(T& value) {
  if constexpr (NamedEnum<T>) {
    value = *rc::gen::elementOf(all_of_enum<T>());
  } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
    value = *rc::gen::arbitrary<T>();
  } else if constexpr (std::is_same_v<T, Gid>) {
    for (std::uint8_t& byte : value.bytes) byte = *rc::gen::element<std::uint8_t>(0, 0, 1, 0x80, 0xff);
  } else if constexpr (requires { value.has_value(); }) {
    if (*rc::gen::arbitrary<bool>()) randomize(value.emplace());
  } else if constexpr (requires { value.emplace_back(); }) {
    for (int left = *rc::gen::inRange(0, 4); left > 0; --left) randomize(value.emplace_back());
  } else {
    for_each_field(value, [](const char* /*name*/, auto& field) { randomize(field); });
  }
}

/// Every value in a message, written without the codec.
template <class T>
std::string values_of(const T& value) {
  std::string text;
  if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
    text = std::to_string(static_cast<std::uint64_t>(value));
  } else if constexpr (requires { value.index() + 1; }) {
    text = values_of(value.index()) + std::visit([](const auto& held) { return values_of(held); }, value);
  } else if constexpr (std::is_same_v<T, Gid>) {
    text = values_of(value.bytes);
  } else if constexpr (requires { value.has_value(); }) {
    if (value) text = values_of(*value);
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& element : value) text += values_of(element);
  } else {
    for_each_field(value, [&](const char* /*name*/, const auto& field) { text += values_of(field); });
  }
  return "(" + text + ")";
}

template <class... Kinds>
void randomize_message(std::variant<Kinds...>& message) {
  message = *rc::gen::elementOf(std::vector<std::variant<Kinds...>>{Kinds{}...}).as("kind");
  std::visit([](auto& fields) { randomize(fields); }, message);
}

RC_GTEST_PROP(Codec, EveryRequestSurvivesAndNoPartOfOneIsARequest, (std::uint8_t process)) {
  Envelope sent{process};
  randomize_message(sent.request);
  const std::string bytes = encode(sent);
  const Result<Envelope> got = decode_envelope(bytes);
  RC_ASSERT(got && got->process == process);
  RC_ASSERT(values_of(got->request) == values_of(sent.request));
  RC_ASSERT(!decode_envelope(bytes.substr(0, *rc::gen::inRange<std::size_t>(0, bytes.size()))));
  RC_ASSERT(!decode_envelope(bytes + '\0'));
}

RC_GTEST_PROP(Codec, EveryReplySurvives, ()) {
  Reply sent;
  randomize_message(sent);
  RC_ASSERT(values_of(*decode_reply(encode(sent))) == values_of(sent));
}

TEST(Codec, UnknownFieldsAreIgnoredAndMissingOnesTakeDefaults) {
  const auto envelope = decode_envelope(cbor_of(R"({"message": "open", "transport": "UD", "later": [{"x": 1.5}]})"));
  const Open& open = std::get<Open>(envelope->request);
  EXPECT_EQ(open.transport, Transport::Ud);
  EXPECT_EQ(open.port, 1);
  EXPECT_EQ(open.qps, 1U);
}

TEST(Codec, AnUnknownRequestOrValueIsNotSupported) {
  for (const char* request : {R"({"message": "later"})", R"({"message": "open", "transport": "DC"})",
                              R"({"message": "prepare", "burst": {"operation": "flush"}})"}) {
    EXPECT_EQ(decode_envelope(cbor_of(request)).error().errno_value, EOPNOTSUPP) << request;
  }
}

TEST(Codec, AnUnknownFailureIsStillAFailure) {
  for (const char* reply : {R"({"message": "fault", "failure": "later"})", R"({"message": "fault"})"}) {
    EXPECT_EQ(std::get<Fault>(*decode_reply(cbor_of(reply))).failure, ProbeFailure::CallFailed) << reply;
  }
  EXPECT_FALSE(decode_reply(cbor_of(R"({"message": "later"})")));
}

TEST(Codec, AValueOfTheWrongTypeOrRangeIsRefusedByName) {
  for (const std::string value : {"256", "-1", "1.0", "\"1\"", "null", "[1]"}) {
    const auto decoded =
        decode_envelope(cbor_of(R"({"message": "open", "service": {"service_level": )" + value + "}}"));
    EXPECT_EQ(decoded.error().message, "service: service_level: invalid value") << value;
  }
  EXPECT_FALSE(decode_envelope(cbor_of(R"({"message": "open", "device": ")" + std::string(2049, 'x') + "\"}")));
  EXPECT_FALSE(decode_reply(cbor_of(nlohmann::json{{"message", "opened"}, {"senders", std::vector<int>(513)}}.dump())));
}

TEST(Codec, DeepNestingAndFalseLengthsNeverReachTheParser) {
  // Arrays, open-ended arrays, open-ended strings and tags, each inside the last; then lengths of 2^62.
  for (const std::string& bytes :
       {std::string(60'000, '\x81') + '\0', std::string(60'000, '\x9f'), std::string(60'000, '\x7f'),
        std::string(60'000, '\xc1'), "\x9b\x40" + std::string(7, '\0'), "\x7b\x40" + std::string(7, '\0')}) {
    EXPECT_THAT(decode_envelope(bytes).error().message, testing::HasSubstr("not CBOR"));
  }
}

TEST(Handshake, AProofHoldsForOneTokenAndOneConnection) {
  const std::string greeting = *make_greeting();
  const std::string hello = *make_hello("token", greeting);
  EXPECT_TRUE(hello_proves_token("token", greeting, hello));
  EXPECT_FALSE(hello_proves_token("other", greeting, hello));
  EXPECT_FALSE(hello_proves_token("token", *make_greeting(), hello));
  EXPECT_TRUE(check_admission(make_admission(Admission::Admitted, "token", greeting, hello), "token", greeting, hello));
  EXPECT_FALSE(
      check_admission(make_admission(Admission::Admitted, "other", greeting, hello), "token", greeting, hello));
  EXPECT_FALSE(check_admission('\0' + hello.substr(kGreetingBytes), "token", greeting, hello));
}

}  // namespace
}  // namespace rdmatop::probes
