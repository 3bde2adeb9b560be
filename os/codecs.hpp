#pragma once

#include <bit>

#include "os/byte_stream.hpp"

namespace rdmatop {

/// Both read on through joined members or frames, and fail at the end of a stream that was cut short.
ByteStreamPtr from_gzip(ByteStreamPtr packed);
ByteStreamPtr from_zstd(ByteStreamPtr packed);
/// Gives UTF-8. What lies outside the basic plane becomes "??": no message has such characters.
ByteStreamPtr from_utf16(ByteStreamPtr wide, std::endian order);

}  // namespace rdmatop
