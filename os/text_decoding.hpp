#pragma once

#include <string>

#include "os/byte_stream.hpp"

namespace rdmatop {

struct DecodedText {
  ByteStreamPtr stream;
  /// Why there is no stream: the file is known not to be a log, or cannot be decompressed.
  std::string refusal;
  bool looks_binary = false;
};

/// Decompresses, and converts UTF-16 to UTF-8. Formats are detected from the content, never from a file name.
DecodedText decode_text(ByteStreamPtr bytes);
/// The whole of a file that a user saved, decoded in that way.
Result<std::string> read_text(const std::string& path, std::size_t max_bytes);

}  // namespace rdmatop
