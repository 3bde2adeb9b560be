#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.hpp"

namespace rdmatop {

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  /// Up to `size` bytes; 0 only at the end. An error comes after all that could be read before it.
  virtual Result<std::size_t> read(char* into, std::size_t size) = 0;
};

using ByteStreamPtr = std::unique_ptr<ByteStream>;

/// Reads the first 4 KiB of a stream ahead, to detect its format. Later reads go straight to the stream.
class PeekableStream final : public ByteStream {
 public:
  explicit PeekableStream(ByteStreamPtr stream);

  std::string_view head() const { return head_; }
  Result<std::size_t> read(char* into, std::size_t size) override;

 private:
  std::string head_;
  std::size_t taken_ = 0;
  ByteStreamPtr rest_;
  std::optional<Error> error_;
};

/// Fails with EFBIG past `max_bytes`.
Result<std::string> read_all(ByteStream& stream, std::size_t max_bytes);

/// "-" is standard input.
Result<ByteStreamPtr> open_bytes(const std::string& path);
/// `bytes` must outlive the stream.
ByteStreamPtr stream_of(std::string_view bytes);

}  // namespace rdmatop
