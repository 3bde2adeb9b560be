#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "core/result.hpp"

namespace rdmatop {

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  /// Up to `size` bytes; 0 only at the end. An error comes after all that could be read before it.
  virtual Result<std::size_t> read(char* into, std::size_t size) = 0;
};

using ByteStreamPtr = std::unique_ptr<ByteStream>;

/// "-" is standard input.
Result<ByteStreamPtr> open_bytes(const std::string& path);

struct DecodedText {
  ByteStreamPtr stream;
  /// Set for a format that is known not to be a log, or not one that can be unpacked here.
  std::string refusal;
  bool looks_binary = false;
};

/// Takes off gzip and zstd, and turns UTF-16 into UTF-8. All is told from the content, nothing from a name.
DecodedText decode_text(ByteStreamPtr bytes);

}  // namespace rdmatop
