#include "os/codecs.hpp"

#include <fmt/core.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <optional>
#include <span>

namespace rdmatop {
namespace {

/// Feeds another stream's bytes through `convert`.
class Codec : public ByteStream {
 public:
  explicit Codec(ByteStreamPtr source) : source_(std::move(source)) {}
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  Result<std::size_t> read(char* into, std::size_t size) final {
    while (!error_) {
      if (pending_.empty() && !ended_) {
        pending_ = {buffer_.data(), TRY(source_->read(buffer_.data(), buffer_.size()))};
        ended_ = pending_.empty();
      }
      std::span<char> room(into, size);
      if (const Status converted = convert(pending_, room); !converted) error_ = converted.error();
      if (room.size() < size) return size - room.size();
      if (!ended_ || error_) continue;
      if (!in_frame) return std::size_t{0};
      error_ = Error{"the compressed data is cut short"};
    }
    return *error_;
  }

 protected:
  /// Takes from the front of `input` and fills the front of `room`, and shortens both.
  virtual Status convert(std::string_view& input, std::span<char>& room) = 0;

  bool in_frame = false;

 private:
  ByteStreamPtr source_;
  std::string buffer_ = std::string(std::size_t{64} << 10, '\0');
  std::string_view pending_;
  bool ended_ = false;
  std::optional<Error> error_;
};

class GzipCodec final : public Codec {
 public:
  explicit GzipCodec(ByteStreamPtr source) : Codec(std::move(source)) { inflateInit2(&state_, MAX_WBITS + 16); }
  ~GzipCodec() override { inflateEnd(&state_); }

 private:
  Status convert(std::string_view& input, std::span<char>& room) override {
    // Tapes and some copies pad a file with zeros.
    while (!in_frame && input.starts_with('\0')) input.remove_prefix(1);
    if (!in_frame && input.empty()) return {};
    state_.next_in = reinterpret_cast<const Bytef*>(input.data());
    state_.avail_in = static_cast<uInt>(input.size());
    state_.next_out = reinterpret_cast<Bytef*>(room.data());
    state_.avail_out = static_cast<uInt>(room.size());
    const int result = inflate(&state_, Z_NO_FLUSH);
    input.remove_prefix(input.size() - state_.avail_in);
    room = room.last(state_.avail_out);
    in_frame = result != Z_STREAM_END;
    if (result == Z_STREAM_END) inflateReset(&state_);
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR) return {};
    return Error{fmt::format("damaged gzip data: {}", state_.msg != nullptr ? state_.msg : zError(result))};
  }

  z_stream state_{};
};

class ZstdCodec final : public Codec {
 public:
  using Codec::Codec;

 private:
  Status convert(std::string_view& input, std::span<char>& room) override {
    if (!state_) return Error{"no memory for zstd"};
    if (!in_frame && input.empty()) return {};
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{room.data(), room.size(), 0};
    const std::size_t result = ZSTD_decompressStream(state_.get(), &to, &from);
    input.remove_prefix(from.pos);
    room = room.subspan(to.pos);
    in_frame = result != 0;
    if (ZSTD_isError(result) == 0) return {};
    return Error{fmt::format("zstd: {}", ZSTD_getErrorName(result))};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Utf16Codec final : public Codec {
 public:
  Utf16Codec(ByteStreamPtr source, std::endian order) : Codec(std::move(source)), order_(order) {}

 private:
  Status convert(std::string_view& input, std::span<char>& room) override {
    if (given_ == text_.size()) {
      text_.clear();
      given_ = 0;
      for (const char byte : std::exchange(input, {})) take(static_cast<unsigned char>(byte));
    }
    const std::size_t copied = text_.copy(room.data(), room.size(), given_);
    given_ += copied;
    room = room.subspan(copied);
    return {};
  }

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

  std::endian order_;
  std::optional<unsigned> first_byte_;
  std::string text_;
  std::size_t given_ = 0;
};

}  // namespace

ByteStreamPtr from_gzip(ByteStreamPtr packed) { return std::make_unique<GzipCodec>(std::move(packed)); }
ByteStreamPtr from_zstd(ByteStreamPtr packed) { return std::make_unique<ZstdCodec>(std::move(packed)); }

ByteStreamPtr from_utf16(ByteStreamPtr wide, std::endian order) {
  return std::make_unique<Utf16Codec>(std::move(wide), order);
}

}  // namespace rdmatop
