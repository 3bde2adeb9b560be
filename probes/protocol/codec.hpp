#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"
#include "probes/protocol/messages.hpp"

/// A message is a CBOR map: its name under "message", and each field and enum value by name. A reader ignores fields
/// that it does not know, and gives missing ones their defaults. So a field that must not be ignored needs a new
/// request.
namespace rdmatop::probes {

std::string encode(const Envelope& envelope);
std::string encode(const Reply& reply);
/// Fails with EOPNOTSUPP if the request is well formed, but has a name or an enum value that this version does not
/// know.
Result<Envelope> decode_envelope(std::string_view bytes);
Result<Reply> decode_reply(std::string_view bytes);

/// Calls `visit(name, member)` for each pair in the `fields` of a message or of one of its parts.
template <class T, class Visit>
void for_each_field(T& message, Visit visit) {
  if constexpr (std::is_same_v<std::remove_const_t<T>, GidEntry>) {
    visit("index", message.index);
    visit("gid", message.gid);
    visit("type", message.type);
    visit("netdev", message.netdev);
  } else {
    using Fields = decltype(T::fields(message));
    [&]<std::size_t... kPair>(std::index_sequence<kPair...>) {
      (visit(std::get<2 * kPair>(T::fields(message)), std::get<2 * kPair + 1>(T::fields(message))), ...);
    }(std::make_index_sequence<std::tuple_size_v<Fields> / 2>());
  }
}

}  // namespace rdmatop::probes
