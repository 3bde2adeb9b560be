#include "collector/recording/history.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <deque>

#include "collector/recording/format.hpp"
#include "collector/recording/history_names.hpp"
#include "collector/recording/writer.hpp"
#include "core/units.hpp"
#include "os/files.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::collector {
namespace {

/// Deleting the oldest file then loses a sixteenth of the history.
constexpr std::uint64_t kFilesInRing = 16;
constexpr std::uint64_t kSmallestHistory = 16 << 10;
/// Keeps a look at the last minutes from reading much more than those.
constexpr std::uint64_t kLargestHistoryFile = 4 << 20;

Status make_folders(const std::string& folder) {
  if (folder.empty() || path_exists(folder)) return {};
  TRY(make_folders(std::string(parent_path(folder))));
  if (::mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST)
    return errno_error("cannot make the folder " + folder, errno);
  return {};
}

}  // namespace

struct History::State {
  struct File {
    std::string path;
    std::uint64_t bytes = 0;
  };

  std::string folder;
  std::uint64_t max_bytes = 0;
  UniqueFd lock;
  std::deque<File> files;  ///< Oldest first. The writer's is the last.
  std::uint64_t last_sequence = 0;
  std::optional<RecordingWriter> writer;
  std::uint64_t largest_append = 0;

  std::uint64_t bytes() const {
    std::uint64_t sum = 0;
    for (const File& file : files) sum += file.bytes;
    return sum;
  }

  /// Never the newest file: whatever else fills the disk, the last minutes stay.
  bool drop_oldest() {
    if (files.size() < 2) return false;
    ::unlink(files.front().path.c_str());
    files.pop_front();
    return true;
  }

  void make_room(std::uint64_t wanted) {
    while (bytes() + wanted > max_bytes && drop_oldest()) {
    }
  }

  Status write(const Snapshot& snapshot) {
    // Someone may have deleted the file under us.
    const bool full = writer && writer->bytes() >= std::min(max_bytes / kFilesInRing, kLargestHistoryFile);
    if (!writer || full || !path_exists(files.back().path)) {
      const std::string path = folder + '/' + history_file_name(++last_sequence);
      TRY(make_folders(folder));
      writer = TRY(RecordingWriter::create(path));
      files.push_back({path, writer->bytes()});
    }
    make_room(largest_append);
    TRY(writer->append(snapshot));
    largest_append = std::max(largest_append * 15 / 16, writer->bytes() - files.back().bytes);
    files.back().bytes = writer->bytes();
    make_room(0);
    return {};
  }
};

History::History(std::unique_ptr<State> state) : state_(std::move(state)) {}
History::History(History&&) noexcept = default;
History& History::operator=(History&&) noexcept = default;
History::~History() = default;

Result<History> History::open(const std::string& folder, std::uint64_t max_bytes) {
  if (max_bytes < kSmallestHistory || max_bytes > kLargestRecording) {
    return Error{
        fmt::format("a history takes from {} to {}", format_bytes(kSmallestHistory), format_bytes(kLargestRecording))};
  }
  TRY(make_folders(folder));
  UniqueFd lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::faccessat(AT_FDCWD, folder.c_str(), W_OK, AT_EACCESS) != 0)
    return errno_error("cannot keep a history in " + folder, errno);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return Error{"another rdmatop keeps its history in " + folder, "give each its own folder"};
  }
  auto state = std::make_unique<State>(State{folder, max_bytes, std::move(lock)});
  for (const std::string& entry : TRY(list_directory(folder))) {
    const auto sequence = history_sequence_of(entry);
    const std::string path = folder + '/' + entry;
    struct stat about{};
    if (!sequence || ::lstat(path.c_str(), &about) != 0) continue;
    state->last_sequence = std::max(state->last_sequence, *sequence);
    state->files.push_back({path, static_cast<std::uint64_t>(about.st_size)});
  }
  return History(std::move(state));
}

Status History::append(const Snapshot& snapshot) {
  Status written = state_->write(snapshot);
  const int cause = written ? 0 : written.error().errno_value;
  if (cause == EFBIG && state_->writer) {
    state_->writer.reset();
    return state_->write(snapshot);
  }
  // On a full disk the ring turns in the room that it has, but never gives up its last files to whatever took the rest.
  constexpr std::size_t kFilesAlwaysKept = 3;
  if ((cause == ENOSPC || cause == EDQUOT) && state_->files.size() > kFilesAlwaysKept && state_->drop_oldest()) {
    return state_->write(snapshot);
  }
  return written;
}

std::uint64_t History::bytes() const { return state_->bytes(); }

}  // namespace rdmatop::collector
