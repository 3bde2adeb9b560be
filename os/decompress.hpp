#pragma once

#include <memory>
#include <string_view>

#include "core/named_enum.hpp"
#include "os/byte_stream.hpp"

namespace rdmatop {

enum class Compression { None, Gzip, Zstd, Xz, Bzip2, Lz4 };
constexpr auto enum_names(Compression) { return names("none", "gzip", "zstd", "xz", "bzip2", "lz4"); }

/// From the first bytes of a file.
Compression compression_of(std::string_view head);

/// Removes up to three layers of compression, and stops early at a layer of the format `keep`. Joined members are read
/// as one. Data that is cut short or damaged gives what could be read, and then an error.
Result<std::unique_ptr<PeekableStream>> decompress(ByteStreamPtr bytes, Compression keep = Compression::None);

}  // namespace rdmatop
