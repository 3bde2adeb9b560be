#include "probes/protocol/codec.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <concepts>
#include <nlohmann/json.hpp>
#include <utility>

namespace rdmatop::probes {
namespace {

using Cbor = nlohmann::json;

// Our choices, each several times what a real message needs.
constexpr std::size_t kMaxTextBytes = 2048;
constexpr std::size_t kMaxListItems = 512;
constexpr int kMaxNesting = 16;

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <class T>
Cbor to_cbor(const T& value) {
  if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (std::integral<T>) {
    return value;
  } else if constexpr (std::same_as<T, std::string>) {
    return value.substr(0, kMaxTextBytes);
  } else if constexpr (std::same_as<T, Gid>) {
    return value.text();
  } else if constexpr (Optional<T>) {
    return value ? to_cbor(*value) : Cbor();
  } else if constexpr (List<T>) {
    Cbor list = Cbor::array();
    for (std::size_t i = 0; i < value.size() && i < kMaxListItems; ++i) list.push_back(to_cbor(value[i]));
    return list;
  } else {
    Cbor map = Cbor::object();
    for_each_field(value, [&](const char* name, const auto& field) { map[name] = to_cbor(field); });
    return map;
  }
}

Status expect_valid(bool valid) { return valid ? Status() : Error{"invalid value"}; }

Error unknown_name(const std::string& name) {
  return {fmt::format("this version of rdmatop does not know '{}'", name), "", EOPNOTSUPP};
}

template <NamedEnum E>
Status read_enum(const std::string& name, E& value) {
  if constexpr (std::same_as<E, ProbeFailure>) {
    // A failure that a later version added is still a failure, and its detail describes it.
    value = from_name<E>(name).value_or(ProbeFailure::CallFailed);
  } else if constexpr (requires { E::Unknown; }) {
    value = from_name<E>(name).value_or(E::Unknown);
  } else {
    if (!from_name<E>(name)) return unknown_name(name);
    value = *from_name<E>(name);
  }
  return {};
}

template <class T>
Status from_cbor(const Cbor& item, T& value) {
  if constexpr (std::same_as<T, bool>) {
    TRY(expect_valid(item.is_boolean()));
    value = item;
  } else if constexpr (std::integral<T>) {
    TRY(expect_valid(item.is_number_unsigned()
                         ? std::in_range<T>(item.get<std::uint64_t>())
                         : item.is_number_integer() && std::in_range<T>(item.get<std::int64_t>())));
    value = item;
  } else if constexpr (std::same_as<T, std::string>) {
    TRY(expect_valid(item.is_string() && item.get<std::string>().size() <= kMaxTextBytes));
    value = item.get<std::string>();
  } else if constexpr (NamedEnum<T>) {
    TRY(expect_valid(item.is_string()));
    return read_enum(item.get<std::string>(), value);
  } else if constexpr (std::same_as<T, Gid>) {
    TRY(expect_valid(item.is_string() && Gid::parse(item.get<std::string>())));
    value = *Gid::parse(item.get<std::string>());
  } else if constexpr (Optional<T>) {
    if (!item.is_null()) return from_cbor(item, value.emplace());
  } else if constexpr (List<T>) {
    TRY(expect_valid(item.is_array() && item.size() <= kMaxListItems));
    for (const Cbor& element : item) TRY(from_cbor(element, value.emplace_back()));
  } else {
    Status status = expect_valid(item.is_object());
    for_each_field(value, [&](const char* name, auto& field) {
      if (!status || !item.contains(name)) return;
      if (const Status read = from_cbor(item.at(name), field); !read) status = read.error().within(name);
    });
    return status;
  }
  return {};
}

/// Steps over one item (RFC 8949, section 3). nlohmann's parser recurses without a limit, even in strings of
/// indefinite length, so it is given only input that has passed here: no deep nesting, no indefinite length, and no
/// length that is more than the input has.
bool skip_item(std::string_view& rest, int depth) {
  constexpr unsigned kBytes = 2, kText = 3, kArray = 4, kMap = 5, kTag = 6;
  if (rest.empty() || depth > kMaxNesting) return false;
  const unsigned type = static_cast<std::uint8_t>(rest[0]) >> 5, info = rest[0] & 0x1f;
  const std::size_t width = info < 24 ? 0 : std::size_t{1} << (info - 24);
  if (type == kTag || width > sizeof(std::uint64_t) || width >= rest.size()) return false;
  std::uint64_t length = width == 0 ? info : 0;
  for (const char byte : rest.substr(1, width)) length = length << 8 | static_cast<std::uint8_t>(byte);
  rest.remove_prefix(1 + width);
  if (type < kBytes || type > kMap) return true;
  if (length > rest.size()) return false;
  if (type == kBytes || type == kText) rest.remove_prefix(length);
  for (std::uint64_t i = 0; (type == kArray && i < length) || (type == kMap && i < 2 * length); ++i) {
    if (!skip_item(rest, depth + 1)) return false;
  }
  return true;
}

Result<Cbor> parse_message(std::string_view bytes) {
  std::string_view rest = bytes;
  if (!skip_item(rest, 0)) return Error{"it is not CBOR, or is nested too deeply"};
  Cbor map = Cbor::from_cbor(bytes, /*strict=*/true, /*allow_exceptions=*/false);
  if (!map.contains("message") || !map.at("message").is_string()) return Error{"it is not a map with a message name"};
  return map;
}

/// Fills the alternative of `message` that has the name in `map`.
template <class... Kinds>
Status read_message(const Cbor& map, const auto& names, std::variant<Kinds...>& message) {
  const std::array<std::variant<Kinds...>, sizeof...(Kinds)> defaults{Kinds{}...};
  const auto name = map.at("message").get<std::string>();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] != name) continue;
    message = defaults[i];
    return std::visit([&](auto& fields) { return from_cbor(map, fields); }, message);
  }
  return unknown_name(name);
}

std::string write_message(Cbor map, const auto& names, const auto& message) {
  map.update(std::visit([](const auto& fields) { return to_cbor(fields); }, message));
  map["message"] = names[message.index()];
  std::string bytes;
  Cbor::to_cbor(map, bytes);
  return bytes;
}

}  // namespace

std::string encode(const Envelope& envelope) {
  return write_message(to_cbor(envelope), kRequestNames, envelope.request);
}

std::string encode(const Reply& reply) { return write_message(Cbor::object(), kReplyNames, reply); }

Result<Envelope> decode_envelope(std::string_view bytes) {
  const Cbor map = TRY(parse_message(bytes));
  Envelope envelope;
  TRY(from_cbor(map, envelope));
  TRY(read_message(map, kRequestNames, envelope.request));
  return envelope;
}

Result<Reply> decode_reply(std::string_view bytes) {
  const Cbor map = TRY(parse_message(bytes));
  Reply reply;
  TRY(read_message(map, kReplyNames, reply));
  return reply;
}

}  // namespace rdmatop::probes
