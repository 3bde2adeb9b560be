#include "os/text_decoding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "os/decompress.hpp"

namespace rdmatop {
namespace {

using namespace std::string_view_literals;

/// Gives UTF-8. A character outside the basic plane becomes "??", since no message that we parse has one.
class Utf16Stream final : public ByteStream {
 public:
  Utf16Stream(ByteStreamPtr source, std::endian order) : source_(std::move(source)), order_(order) {}

  Result<std::size_t> read(char* into, std::size_t size) override {
    while (given_ == text_.size()) {
      text_.clear();
      given_ = 0;
      std::array<char, 16 << 10> input;
      const std::size_t count = TRY(source_->read(input.data(), input.size()));
      if (count == 0) return count;
      for (const char byte : std::string_view(input.data(), count)) take(static_cast<unsigned char>(byte));
    }
    const std::size_t copied = text_.copy(into, size, given_);
    given_ += copied;
    return copied;
  }

 private:
  void take(unsigned byte) {
    if (!first_byte_) {
      first_byte_ = byte;
      return;
    }
    const unsigned unit = order_ == std::endian::little ? *first_byte_ | byte << 8 : *first_byte_ << 8 | byte;
    first_byte_.reset();
    const auto put = [this](unsigned bits) { text_ += static_cast<char>(bits); };
    if (unit < 0x80) {
      put(unit);
    } else if (unit >= 0xd800 && unit < 0xe000) {
      put('?');
    } else {
      if (unit >= 0x800) put(0xe0 | unit >> 12);
      put(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3f) : 0xc0 | unit >> 6);
      put(0x80 | (unit & 0x3f));
    }
  }

  ByteStreamPtr source_;
  std::endian order_;
  std::optional<unsigned> first_byte_;
  std::string text_;
  std::size_t given_ = 0;
};

/// From the BOM, or else from the zero in every second byte of ASCII text.
std::optional<std::endian> utf16_order(std::string_view head) {
  if (head.starts_with("\xff\xfe")) return std::endian::little;
  if (head.starts_with("\xfe\xff")) return std::endian::big;
  std::size_t zeros[2] = {};
  for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == '\0' ? 1 : 0;
  const auto mostly = [&](int odd) { return zeros[odd] * 3 > head.size() && zeros[1 - odd] * 20 < head.size(); };
  if (mostly(1)) return std::endian::little;
  return mostly(0) ? std::optional(std::endian::big) : std::nullopt;
}

/// Zeros do not count: a log that several hosts wrote over NFS has holes.
bool is_mostly_control(std::string_view head) {
  const auto is_control = [](char c) { return c > 0 && c < ' ' && "\a\b\t\n\f\r\x1b"sv.find(c) == std::string::npos; };
  return static_cast<std::size_t>(std::count_if(head.begin(), head.end(), is_control)) * 32 > head.size();
}

}  // namespace

DecodedText decode_text(ByteStreamPtr bytes) {
  Result<std::unique_ptr<PeekableStream>> decompressed = decompress(std::move(bytes));
  if (!decompressed) return {.refusal = decompressed.error().message};
  std::unique_ptr<PeekableStream> stream = *std::move(decompressed);
  // Programs and core dumps contain the format strings of messages, which must not be read as messages.
  if (stream->head().starts_with("\177ELF")) return {.refusal = "it is a program or a core dump"};
  if (stream->head().starts_with("PK\x03\x04")) return {.refusal = "it is a zip archive; unpack it first"};
  if (const auto order = utf16_order(stream->head())) {
    stream = std::make_unique<PeekableStream>(std::make_unique<Utf16Stream>(std::move(stream), *order));
  }
  const bool looks_binary = is_mostly_control(stream->head());
  return {.stream = std::move(stream), .looks_binary = looks_binary};
}

Result<std::string> read_text(const std::string& path, std::size_t max_bytes) {
  const DecodedText decoded = decode_text(TRY(open_bytes(path)));
  if (!decoded.stream) return Error{decoded.refusal};
  return read_all(*decoded.stream, max_bytes);
}

}  // namespace rdmatop
