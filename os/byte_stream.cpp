#include "os/byte_stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/units.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop {
namespace {

constexpr std::size_t kHeadBytes = 4096;

class FileBytes final : public ByteStream {
 public:
  FileBytes(UniqueFd fd, std::string path) : fd_(std::move(fd)), path_(std::move(path)) {}

  Result<std::size_t> read(char* into, std::size_t size) override {
    return logged("read", path_, [&]() -> Result<std::size_t> {
      const ssize_t got = TEMP_FAILURE_RETRY(::read(fd_.get(), into, size));
      if (got < 0) return Error{errno_text(errno), "", errno};
      return static_cast<std::size_t>(got);
    });
  }

 private:
  UniqueFd fd_;
  std::string path_;
};

class MemoryBytes final : public ByteStream {
 public:
  explicit MemoryBytes(std::string_view bytes) : bytes_(bytes) {}

  Result<std::size_t> read(char* into, std::size_t size) override {
    const std::size_t copied = bytes_.copy(into, size);
    bytes_.remove_prefix(copied);
    return copied;
  }

 private:
  std::string_view bytes_;
};

}  // namespace

PeekableStream::PeekableStream(ByteStreamPtr stream) : head_(kHeadBytes, '\0'), rest_(std::move(stream)) {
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

Result<std::size_t> PeekableStream::read(char* into, std::size_t size) {
  if (taken_ < head_.size()) {
    const std::size_t copied = head_.copy(into, size, taken_);
    taken_ += copied;
    return copied;
  }
  if (error_) return *error_;
  return rest_ ? rest_->read(into, size) : std::size_t{0};
}

Result<ByteStreamPtr> open_bytes(const std::string& path) {
  UniqueFd fd = logged("open", path, [&] { return open_for_reading(path); });
  if (!fd) return Error{errno_text(errno), "", errno};
  return ByteStreamPtr(std::make_unique<FileBytes>(std::move(fd), path));
}

ByteStreamPtr stream_of(std::string_view bytes) { return std::make_unique<MemoryBytes>(bytes); }

Result<std::string> read_all(ByteStream& stream, std::size_t max_bytes) {
  std::string bytes;
  char buffer[16384];
  while (const std::size_t got = TRY(stream.read(buffer, sizeof buffer))) {
    bytes.append(buffer, got);
    if (bytes.size() > max_bytes) return Error{"larger than " + format_bytes(max_bytes), "", EFBIG};
  }
  return bytes;
}

}  // namespace rdmatop
