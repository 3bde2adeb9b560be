#include "collector/recording/frames.hpp"

#include <fmt/core.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <memory>
#include <vector>

#include "collector/recording/format.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::collector {
namespace {

using TakeLine = std::function<Status(std::string_view, std::string_view)>;

constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::size_t kChunkBytes = std::size_t{256} << 10;
constexpr std::size_t kLongestHeader = 4096;

/// Cuts text that comes in pieces into lines.
class LineSplitter {
 public:
  explicit LineSplitter(const TakeLine& take) : take_(take) {}

  Status feed(std::string_view text) {
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
      TRY(give(pending_.empty() ? text.substr(0, end) : pending_.append(text.substr(0, end)), {}));
      pending_.clear();
    }
    pending_ += text;
    // A foreign file is known by its first line, however long that is.
    if (!any_line_ && pending_.size() > kLongestHeader) return give(pending_.substr(0, kLongestHeader), {});
    if (pending_.size() <= kLongestRecordingLine) return {};
    return Error{fmt::format("a line is longer than the limit of {}", format_bytes(kLongestRecordingLine))};
  }

  /// The whole content of one frame.
  Status feed_frame(std::string_view text, std::string_view frame) {
    const bool one_line = pending_.empty() && !text.empty() && text.find('\n') == text.size() - 1;
    const bool sized = ZSTD_getFrameContentSize(frame.data(), frame.size()) == text.size();
    return one_line && sized ? give(text, frame) : feed(text);
  }

  /// An editor may have dropped the last newline. Returns whether a part of a line was left over instead.
  Result<bool> finish() {
    const bool whole = trim(pending_).ends_with('}');
    if (whole || !any_line_) TRY(give(pending_, {}));
    return !whole && !trim(pending_).empty();
  }

  void drop_partial_line() { pending_.clear(); }

 private:
  Status give(std::string_view line, std::string_view frame) {
    line = trim(without_bom(line));
    if (line.empty()) return {};
    any_line_ = true;
    return take_(line, frame);
  }

  const TakeLine& take_;
  std::string pending_;
  bool any_line_ = false;
};

enum class FrameEnd { Whole, Torn, Damaged };

/// Our own frames are held back until their checksum is seen; a larger one, of a recompressed file, is streamed.
Result<FrameEnd> scan_frame(ZSTD_DCtx* context, ZSTD_inBuffer& input, std::string& text, LineSplitter& lines) {
  constexpr std::size_t kMaxHeldBack = std::size_t{16} << 20;
  const std::size_t start = input.pos;
  std::size_t filled = 0;
  bool streamed = false;
  ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
  while (true) {
    if (text.size() < filled + kChunkBytes) text.resize(filled + kChunkBytes);
    ZSTD_outBuffer output{&text[filled], kChunkBytes, 0};
    const std::size_t left = ZSTD_decompressStream(context, &output, &input);
    if (ZSTD_isError(left) != 0) return FrameEnd::Damaged;
    filled += output.pos;
    const std::string_view content(text.data(), filled);
    if (left == 0) {
      const std::string_view frame(static_cast<const char*>(input.src) + start, input.pos - start);
      TRY(streamed ? lines.feed(content) : lines.feed_frame(content, frame));
      return FrameEnd::Whole;
    }
    const bool torn = input.pos == input.size && output.pos < output.size;
    if (torn || filled >= kMaxHeldBack) {
      TRY(lines.feed(content));
      filled = 0;
      streamed = true;
    }
    if (torn) return FrameEnd::Torn;
  }
}

Result<LineScan> scan_zstd(std::string_view bytes, LineSplitter& lines) {
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  LineScan scan;
  std::string text;
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  while (input.pos < input.size) {
    const std::size_t start = input.pos;
    const FrameEnd end = TRY(scan_frame(context.get(), input, text, lines));
    if (end == FrameEnd::Whole) continue;
    lines.drop_partial_line();
    // A damaged length can make a frame look torn although others follow it.
    input.pos = std::min(bytes.find(kZstdMagic, start + 1), bytes.size());
    if (end == FrameEnd::Torn && input.pos == input.size) {
      scan.torn_end = true;
    } else {
      ++scan.damaged_parts;
    }
  }
  return scan;
}

/// As much as can be had: a cut-off file keeps its beginning.
Result<std::string> unzipped(std::string_view bytes) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) return Error{"zlib cannot start"};
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  std::string text;
  std::vector<char> chunk(kChunkBytes);
  for (int status = Z_OK; status == Z_OK;) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    status = inflate(&stream, Z_NO_FLUSH);
    const bool first_chunk = text.empty();
    text.append(chunk.data(), chunk.size() - stream.avail_out);
    if (status == Z_STREAM_END && stream.avail_in > 0) status = inflateReset(&stream);
    if (first_chunk && !text.starts_with(kZstdMagic) && !contains(text, "rdmatop")) break;  // Enough to refuse it.
    if (text.size() > kLargestRecording)
      return Error{fmt::format("unzips to more than the limit of {}", format_bytes(kLargestRecording))};
  }
  return text;
}

}  // namespace

std::string compress_frame(std::string_view text) {
  thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(text.size()), '\0');
  const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return frame.substr(0, size);
}

Result<std::string> decompress_frame(std::string_view frame) {
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLongestRecordingLine + 1) return Error{"a frame does not state its size"};
  std::string text(size, '\0');
  const std::size_t made = ZSTD_decompress(text.data(), text.size(), frame.data(), frame.size());
  if (ZSTD_isError(made) != 0) return Error{ZSTD_getErrorName(made)};
  return text;
}

Result<LineScan> scan_lines(std::string_view bytes, const TakeLine& take) {
  std::string inflated;
  if (bytes.starts_with(kGzipMagic)) bytes = inflated = TRY(unzipped(bytes));
  LineSplitter lines(take);
  LineScan scan;
  // pzstd starts a file with a skippable frame.
  if (bytes.starts_with(kZstdMagic) ||
      bytes.substr(std::min<std::size_t>(1, bytes.size())).starts_with("\x2a\x4d\x18")) {
    scan = TRY(scan_zstd(bytes, lines));
  } else {
    for (; !bytes.empty(); bytes.remove_prefix(std::min(kChunkBytes, bytes.size())))
      TRY(lines.feed(bytes.substr(0, kChunkBytes)));
  }
  if (TRY(lines.finish())) scan.torn_end = true;
  return scan;
}

}  // namespace rdmatop::collector
