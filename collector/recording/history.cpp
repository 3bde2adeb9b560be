#include "collector/recording/history.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "collector/recording/format.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

/// Deleting the oldest file then loses a sixteenth of the history.
constexpr std::uint64_t kFilesInRing = 16;
constexpr std::uint64_t kSmallestHistory = 16 << 10;
/// Small files, so that reading a few minutes reads little else.
constexpr std::uint64_t kUsualHistoryFile = 1 << 20;

// The files are numbered, not dated, because a clock can be set back.
constexpr std::string_view kHistoryPrefix = "rdmatop-history-";
constexpr std::string_view kHistorySuffix = ".samples", kFormat1Suffix = ".jsonl.zst";

std::string history_file_name(std::uint64_t sequence, std::string_view suffix = kHistorySuffix) {
  return fmt::format("{}{:08}{}", kHistoryPrefix, sequence, suffix);
}

Status make_folders(const std::string& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  return failure ? errno_error("cannot make the folder " + folder, failure.value()) : Status();
}

}  // namespace

std::optional<std::uint64_t> history_sequence_of(std::string_view name) {
  if (!name.starts_with(kHistoryPrefix)) return std::nullopt;
  const auto sequence = parse_unsigned(name.substr(0, name.find('.')).substr(kHistoryPrefix.size()));
  const bool ours =
      sequence && (name == history_file_name(*sequence) || name == history_file_name(*sequence, kFormat1Suffix));
  return ours ? sequence : std::nullopt;
}

std::uint64_t History::bytes() const {
  std::uint64_t sum = 0;
  for (const File& file : files_) sum += file.bytes;
  return sum;
}

/// Never the newest file: whatever else fills the disk, the last minutes stay.
bool History::drop_oldest() {
  if (files_.size() < 2) return false;
  ::unlink(files_.front().path.c_str());
  files_.pop_front();
  return true;
}

void History::make_room(std::uint64_t wanted) {
  while (bytes() + wanted > max_bytes_ && drop_oldest()) {
  }
}

Status History::write(const Snapshot& snapshot) {
  // Each file repeats the lists of QPs, which can be long.
  const std::uint64_t file_limit = std::max(kUsualHistoryFile, 4 * first_append_);
  const bool full = writer_ && writer_->bytes() >= std::min(max_bytes_ / kFilesInRing, file_limit);
  // Someone may have deleted the open file.
  if (!writer_ || full || !path_exists(files_.back().path)) {
    const std::string path = folder_ + '/' + history_file_name(++last_sequence_);
    TRY(make_folders(folder_));
    writer_ = TRY(RecordingWriter::create(path, RecordingFormat::Differences));
    first_append_ = 0;
    files_.push_back({path, writer_->bytes()});
  }
  make_room(largest_append_);
  TRY(writer_->append(snapshot));
  largest_append_ = std::max(largest_append_ * 15 / 16, writer_->bytes() - files_.back().bytes);
  files_.back().bytes = writer_->bytes();
  if (first_append_ == 0) first_append_ = writer_->bytes();
  make_room(0);
  return {};
}

Result<History> History::open(const std::string& folder, std::uint64_t max_bytes) {
  if (max_bytes < kSmallestHistory || max_bytes > kLargestRecording) {
    return Error{fmt::format("the size of a history must be from {} to {}", format_bytes(kSmallestHistory),
                             format_bytes(kLargestRecording))};
  }
  TRY(make_folders(folder));
  UniqueFd lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::faccessat(AT_FDCWD, folder.c_str(), W_OK, AT_EACCESS) != 0)
    return errno_error("cannot keep a history in " + folder, errno);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return Error{"another rdmatop keeps its history in " + folder, "give each its own folder"};
  }
  History history;
  history.folder_ = folder;
  history.max_bytes_ = max_bytes;
  history.lock_ = std::move(lock);
  for (const std::string& entry : TRY(list_directory(folder))) {
    const auto sequence = history_sequence_of(entry);
    const std::string path = folder + '/' + entry;
    struct stat about{};
    if (!sequence || ::lstat(path.c_str(), &about) != 0) continue;
    history.last_sequence_ = std::max(history.last_sequence_, *sequence);
    history.files_.push_back({path, static_cast<std::uint64_t>(about.st_size)});
  }
  return history;
}

Status History::append(const Snapshot& snapshot) {
  Status written = write(snapshot);
  const int cause = written ? 0 : written.error().errno_value;
  if (cause == EFBIG && writer_) {
    writer_.reset();
    return write(snapshot);
  }
  // On a full disk, reuse the space of the oldest files. Keep the newest, in case something else is filling the disk.
  constexpr std::size_t kFilesAlwaysKept = 3;
  if ((cause == ENOSPC || cause == EDQUOT) && files_.size() > kFilesAlwaysKept && drop_oldest()) {
    return write(snapshot);
  }
  return written;
}

}  // namespace rdmatop::collector
