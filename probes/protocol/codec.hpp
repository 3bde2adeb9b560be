#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "probes/protocol/messages.hpp"

/// Messages as bytes: numbers big-endian in their own width, enums and variant tags in one byte, and a two-byte count
/// before text and lists. Decoding takes nothing but the exact encoding of a value.
namespace rdmatop::probes {

std::string encode(const Envelope& envelope);
std::string encode(const Reply& reply);
std::optional<Envelope> decode_envelope(std::string_view bytes);
std::optional<Reply> decode_reply(std::string_view bytes);

}  // namespace rdmatop::probes
