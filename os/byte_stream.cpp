#include "os/byte_stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "os/codecs.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kHeadBytes = 4096;
constexpr int kMaxLayers = 3;

class FileBytes final : public ByteStream {
 public:
  explicit FileBytes(UniqueFd fd) : fd_(std::move(fd)) {}

  Result<std::size_t> read(char* into, std::size_t size) override {
    while (true) {
      const ssize_t got = ::read(fd_.get(), into, size);
      if (got >= 0) return static_cast<std::size_t>(got);
      if (errno != EINTR) return Error{errno_text(errno), "", errno};
    }
  }

 private:
  UniqueFd fd_;
};

/// Some bytes, and then the rest of the stream that they were taken from.
class HeadFirst final : public ByteStream {
 public:
  explicit HeadFirst(ByteStreamPtr stream) : head_(kHeadBytes, '\0'), rest_(std::move(stream)) {
    std::size_t filled = 0;
    while (rest_ && filled < head_.size()) {
      const Result<std::size_t> got = rest_->read(head_.data() + filled, head_.size() - filled);
      if (!got) error_ = got.error();
      if (got && *got > 0) {
        filled += *got;
      } else {
        rest_.reset();
      }
    }
    head_.resize(filled);
  }

  std::string_view head() const { return head_; }

  Result<std::size_t> read(char* into, std::size_t size) override {
    if (taken_ < head_.size()) {
      const std::size_t copied = head_.copy(into, size, taken_);
      taken_ += copied;
      return copied;
    }
    if (error_) return *error_;
    return rest_ ? rest_->read(into, size) : std::size_t{0};
  }

 private:
  std::string head_;
  std::size_t taken_ = 0;
  ByteStreamPtr rest_;
  std::optional<Error> error_;
};

struct ForeignFormat {
  std::string_view magic;
  std::string_view refusal;
};

// Programs and core dumps hold the messages' format strings, which must not pass for messages.
constexpr ForeignFormat kForeignFormats[] = {
    {"\177ELF", "it is a program or a core dump"},
    {"PK\x03\x04", "it is a zip archive; unpack it first"},
    {"\3757zXZ", "it is xz; pipe it through xzcat"},
    {"BZh91AY&SY", "it is bzip2; pipe it through bzcat"},
    {"\x04\x22\x4d\x18", "it is lz4; pipe it through lz4cat"},
};

bool is_zstd(std::string_view head) {
  // pzstd starts with a skippable frame.
  return head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18");
}

/// From the BOM, or else from ASCII text's every other byte being zero.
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

Result<ByteStreamPtr> open_bytes(const std::string& path) {
  UniqueFd fd(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!fd) return Error{errno_text(errno), "", errno};
  return ByteStreamPtr(std::make_unique<FileBytes>(std::move(fd)));
}

DecodedText decode_text(ByteStreamPtr bytes) {
  auto stream = std::make_unique<HeadFirst>(std::move(bytes));
  for (int layers = 0; stream->head().starts_with("\x1f\x8b") || is_zstd(stream->head()); ++layers) {
    if (layers == kMaxLayers) return {.refusal = "it is compressed more than three times over"};
    const auto unpack = is_zstd(stream->head()) ? from_zstd : from_gzip;
    stream = std::make_unique<HeadFirst>(unpack(std::move(stream)));
  }
  for (const ForeignFormat& format : kForeignFormats) {
    if (stream->head().starts_with(format.magic)) return {.refusal = std::string(format.refusal)};
  }
  if (const auto order = utf16_order(stream->head())) {
    stream = std::make_unique<HeadFirst>(from_utf16(std::move(stream), *order));
  }
  const bool looks_binary = is_mostly_control(stream->head());
  return {.stream = std::move(stream), .looks_binary = looks_binary};
}

}  // namespace rdmatop
