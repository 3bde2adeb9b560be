#include "collector/recording/frames.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <memory>
#include <vector>

#include "collector/recording/format.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::collector {
namespace {

using TakeLine = std::function<Status(std::string_view, std::string_view)>;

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
    // Refuse a file of another kind early, even if its first line never ends.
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

  /// An editor may have dropped the last newline. Returns true if the last line is incomplete.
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

/// A frame is used only after its checksum has passed. A very large one, from a recompressed file, is streamed instead.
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

Status scan_zstd(std::string_view bytes, LineSplitter& lines, LineScan& scan) {
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::string text;
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  while (input.pos < input.size) {
    const std::size_t start = input.pos;
    const FrameEnd end = TRY(scan_frame(context.get(), input, text, lines));
    if (end == FrameEnd::Whole) continue;
    lines.drop_partial_line();
    // A damaged length can make a frame look cut short although others follow it.
    input.pos = std::min(bytes.find(kZstdMagic, start + 1), bytes.size());
    if (end == FrameEnd::Torn && input.pos == input.size) {
      scan.torn_end = true;
    } else {
      ++scan.damaged_parts;
    }
  }
  return {};
}

}  // namespace

Result<std::string> unwrap(std::string_view bytes, Compression keep, std::string& problem) {
  const std::unique_ptr<PeekableStream> stream = TRY(decompress(stream_of(bytes), keep));
  // The first bytes are enough to refuse a file of another kind.
  const bool foreign = compression_of(stream->head()) != Compression::Zstd && !contains(stream->head(), "rdmatop");
  if (foreign && !stream->head().empty()) return std::string(stream->head());
  std::string text;
  std::vector<char> chunk(kChunkBytes);
  while (text.size() <= kLargestRecording) {
    const Result<std::size_t> got = stream->read(chunk.data(), chunk.size());
    if (!got && text.empty()) return got.error();
    if (!got) problem = got.error().message;
    if (!got || *got == 0) return text;
    text.append(chunk.data(), *got);
  }
  return Error{fmt::format("decompresses to more than the limit of {}", format_bytes(kLargestRecording))};
}

std::string compress_frame(std::string_view text, std::string_view prefix) {
  thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_refPrefix(context.get(), prefix.data(), prefix.size());
  std::string frame(ZSTD_compressBound(text.size()), '\0');
  const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return frame.substr(0, size);
}

Result<std::string> decompress_frame(std::string_view frame, std::string_view prefix) {
  thread_local const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLongestRecordingLine + 1) return Error{"a frame does not state its size"};
  std::string text(size, '\0');
  ZSTD_DCtx_refPrefix(context.get(), prefix.data(), prefix.size());
  const std::size_t made = ZSTD_decompressDCtx(context.get(), text.data(), text.size(), frame.data(), frame.size());
  if (ZSTD_isError(made) != 0) return Error{ZSTD_getErrorName(made)};
  return text;
}

Result<LineScan> scan_lines(std::string_view bytes, const TakeLine& take) {
  LineScan scan;
  std::string unwrapped;
  if (const Compression outer = compression_of(bytes); outer != Compression::None && outer != Compression::Zstd) {
    unwrapped = TRY(unwrap(bytes, Compression::Zstd, scan.problem));
    bytes = unwrapped;
  }
  LineSplitter lines(take);
  if (compression_of(bytes) == Compression::Zstd) {
    TRY(scan_zstd(bytes, lines, scan));
  } else {
    for (; !bytes.empty(); bytes.remove_prefix(std::min(kChunkBytes, bytes.size())))
      TRY(lines.feed(bytes.substr(0, kChunkBytes)));
  }
  if (TRY(lines.finish())) scan.torn_end = true;
  return scan;
}

}  // namespace rdmatop::collector
