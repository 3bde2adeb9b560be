#include "os/decompress.hpp"

#include <archive.h>
#include <fmt/format.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#define ZLIB_CONST
#include <zlib.h>

#include <optional>
#include <span>

#include "os/libarchive.hpp"
#include "os/shared_library.hpp"
#include "os/unpack_limits.hpp"

namespace rdmatop {
namespace {

constexpr int kMaxLayers = 3;
constexpr std::size_t kInputBytes = 64 << 10;

/// zstd's own default, and twice what xz -9 uses.
constexpr std::uint64_t kMaxWindowMebibytes = 128;

Error window_too_large(Compression format) {
  return {fmt::format("its {} window needs more than {} MiB of memory; unpack it first", name_of(format),
                      kMaxWindowMebibytes)};
}

/// Feeds another stream's bytes through `convert`.
class Codec : public ByteStream {
 public:
  Codec(ByteStreamPtr source, Compression format) : source_(std::move(source)), format_(format) {}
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
      error_ = Error{fmt::format("the {} data is cut short", name_of(format_))};
    }
    return *error_;
  }

 protected:
  /// Takes from the front of `input` and fills the front of `room`, and shortens both.
  virtual Status convert(std::string_view& input, std::span<char>& room) = 0;

  bool in_frame = false;

 private:
  ByteStreamPtr source_;
  Compression format_;
  std::string buffer_ = std::string(kInputBytes, '\0');
  std::string_view pending_;
  bool ended_ = false;
  std::optional<Error> error_;
};

class GzipCodec final : public Codec {
 public:
  explicit GzipCodec(ByteStreamPtr source) : Codec(std::move(source), Compression::Gzip) {
    inflateInit2(&state_, MAX_WBITS + 16);
  }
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
  explicit ZstdCodec(ByteStreamPtr source) : Codec(std::move(source), Compression::Zstd) {}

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
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
      return window_too_large(Compression::Zstd);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return Error{"no memory for zstd"};
    return Error{fmt::format("damaged zstd data: {}", ZSTD_getErrorName(result))};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

/// libarchive needs this library too, but sets it no limit on memory.
const SharedLibrary& liblzma() {
  static const SharedLibrary library("liblzma.so.5");
  return library;
}

class XzCodec final : public Codec {
 public:
  explicit XzCodec(ByteStreamPtr source) : Codec(std::move(source), Compression::Xz) {}
  ~XzCodec() override { LIBRARY_FUNCTION(liblzma(), lzma_end)(&state_); }

 private:
  Status convert(std::string_view& input, std::span<char>& room) override {
    // The format allows zeros between streams.
    while (!in_frame && input.starts_with('\0')) input.remove_prefix(1);
    if (!in_frame && input.empty()) return {};
    constexpr std::uint64_t kMemory = (kMaxWindowMebibytes + 1) << 20;
    if (!in_frame && LIBRARY_FUNCTION(liblzma(), lzma_stream_decoder)(&state_, kMemory, 0) != LZMA_OK)
      return Error{"no memory for xz"};
    state_.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
    state_.avail_in = input.size();
    state_.next_out = reinterpret_cast<std::uint8_t*>(room.data());
    state_.avail_out = room.size();
    const lzma_ret result = LIBRARY_FUNCTION(liblzma(), lzma_code)(&state_, LZMA_RUN);
    input.remove_prefix(input.size() - state_.avail_in);
    room = room.last(state_.avail_out);
    in_frame = result != LZMA_STREAM_END;
    if (result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR) return {};
    if (result == LZMA_MEMLIMIT_ERROR) return window_too_large(Compression::Xz);
    return Error{result == LZMA_MEM_ERROR ? "no memory for xz" : "damaged xz data"};
  }

  lzma_stream state_{};
};

/// bzip2 and lz4.
class ArchiveStream final : public ByteStream {
 public:
  ArchiveStream(ByteStreamPtr source, Compression format) : source_(std::move(source)), format_(format) {}

  Status open() {
    if (!reader_) return Error{"no memory for libarchive"};
    const auto support =
        format_ == Compression::Bzip2 ? ARCHIVE_API(read_support_filter_bzip2) : ARCHIVE_API(read_support_filter_lz4);
    // ARCHIVE_WARN here means that libarchive would run an external program.
    if (support(reader_.get()) != ARCHIVE_OK) return Error{fmt::format("this libarchive lacks {}", name_of(format_))};
    // Left to detect the format, libarchive would also remove inner layers, whose output could not be counted.
    const int filter = format_ == Compression::Bzip2 ? ARCHIVE_FILTER_BZIP2 : ARCHIVE_FILTER_LZ4;
    if (ARCHIVE_API(read_append_filter)(reader_.get(), filter) != ARCHIVE_OK) return Error{"no memory for libarchive"};
    ARCHIVE_API(read_support_format_raw)(reader_.get());
    ARCHIVE_API(read_support_format_empty)(reader_.get());
    archive_entry* entry = nullptr;
    state_ = ARCHIVE_API(read_open)(reader_.get(), this, nullptr, feed, nullptr);
    if (state_ == ARCHIVE_OK) state_ = ARCHIVE_API(read_next_header)(reader_.get(), &entry);
    return {};
  }

  Result<std::size_t> read(char* into, std::size_t size) override {
    while (output_.empty() && state_ == ARCHIVE_OK) {
      const void* block = nullptr;
      std::size_t length = 0;
      la_int64_t offset = 0;
      state_ = ARCHIVE_API(read_data_block)(reader_.get(), &block, &length, &offset);
      if (state_ == ARCHIVE_OK) output_ = {static_cast<const char*>(block), length};
    }
    const std::size_t copied = output_.copy(into, size);
    output_.remove_prefix(copied);
    if (copied > 0) return copied;
    if (source_error_) return *source_error_;
    if (state_ == ARCHIVE_EOF && !has_unread_input()) return std::size_t{0};
    return Error{fmt::format("the {} data is cut short or damaged", name_of(format_))};
  }

 private:
  static la_ssize_t feed(archive* /*reader*/, void* self, const void** block) {
    auto& stream = *static_cast<ArchiveStream*>(self);
    const Result<std::size_t> got = stream.source_->read(stream.input_.data(), stream.input_.size());
    if (!got) stream.source_error_ = got.error();
    *block = stream.input_.data();
    const auto count = static_cast<la_ssize_t>(got ? *got : 0);
    stream.bytes_fed_ += count;
    return count;
  }

  /// libarchive reports a normal end when the header of a later member is damaged.
  bool has_unread_input() const { return ARCHIVE_API(filter_bytes)(reader_.get(), -1) < bytes_fed_; }

  ByteStreamPtr source_;
  Compression format_;
  std::string input_ = std::string(kInputBytes, '\0');
  la_int64_t bytes_fed_ = 0;
  std::optional<Error> source_error_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{ARCHIVE_API(read_new)(), ARCHIVE_API(read_free)};
  int state_ = ARCHIVE_OK;
  std::string_view output_;
};

/// gzip and zstd, the usual formats of logs, do not go through libarchive. Its version 3.6 does not check gzip's CRC,
/// and drops up to 128 KiB of text before a cut: the end of the log, where the errors are.
Result<ByteStreamPtr> remove_layer(ByteStreamPtr packed, Compression format) {
  if (format == Compression::Gzip) return ByteStreamPtr(std::make_unique<GzipCodec>(std::move(packed)));
  if (format == Compression::Zstd) return ByteStreamPtr(std::make_unique<ZstdCodec>(std::move(packed)));
  if (format == Compression::Xz) {
    TRY(liblzma().status());
    return ByteStreamPtr(std::make_unique<XzCodec>(std::move(packed)));
  }
  TRY(libarchive().status());
  auto stream = std::make_unique<ArchiveStream>(std::move(packed), format);
  TRY(stream->open());
  return ByteStreamPtr(std::move(stream));
}

Result<std::unique_ptr<PeekableStream>> remove_layers(ByteStreamPtr bytes, Compression keep, UnpackLimits* limits) {
  for (int layers = 0;; ++layers) {
    auto stream = std::make_unique<PeekableStream>(std::move(bytes));
    const Compression format = compression_of(stream->head());
    if (format == Compression::None || format == keep) return stream;
    if (layers == kMaxLayers) return Error{"it is compressed more than three times"};
    bytes = TRY(remove_layer(std::move(stream), format));
    if (limits != nullptr) bytes = limits->count_output(std::move(bytes));
  }
}

}  // namespace

Compression compression_of(std::string_view head) {
  const auto has_at = [&](std::size_t at, std::string_view magic) {
    return head.size() > at && head.substr(at).starts_with(magic);
  };
  if (has_at(0, "\x1f\x8b")) return Compression::Gzip;
  // pzstd starts with a skippable frame, whose first byte is 0x50 to 0x5f.
  if (has_at(0, "\x28\xb5\x2f\xfd") || has_at(1, "\x2a\x4d\x18")) return Compression::Zstd;
  if (has_at(0, "\3757zXZ")) return Compression::Xz;
  // The level's digit follows "BZh", and then the mark of a block or of the end.
  if (has_at(0, "BZh") && (has_at(4, "1AY&SY") || has_at(4, "\x17rE8P\x90"))) return Compression::Bzip2;
  return has_at(0, "\x04\x22\x4d\x18") ? Compression::Lz4 : Compression::None;
}

Result<std::unique_ptr<PeekableStream>> decompress(ByteStreamPtr bytes, Compression keep) {
  return remove_layers(std::move(bytes), keep, nullptr);
}

Result<std::unique_ptr<PeekableStream>> decompress_within(ByteStreamPtr bytes, UnpackLimits& limits) {
  return remove_layers(std::move(bytes), Compression::None, &limits);
}

}  // namespace rdmatop
