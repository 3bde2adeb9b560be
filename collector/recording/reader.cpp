#include "collector/recording/reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "collector/recording/format.hpp"
#include "collector/recording/frames.hpp"
#include "collector/recording/history.hpp"
#include "collector/recording/stored_recording.hpp"
#include "core/units.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::collector {
namespace {

Error past_the_size_limit(const std::string& name) {
  return {fmt::format("{} is larger than the limit of {}", name, format_bytes(kLargestRecording)),
          "open a part of it: a recording can be cut at any byte, as with 'head -c 1G'", EFBIG};
}

Result<StoredFile> index_lines(std::string_view bytes, const std::string& name, std::vector<std::string>& warnings) {
  StoredFile file{name};
  bool header_seen = false;
  std::size_t part = 0;
  std::size_t unknown_lines = 0;
  std::uint64_t held_bytes = 0;
  const auto scan = scan_lines(bytes, [&](std::string_view line, std::string_view frame) -> Status {
    if (!std::exchange(header_seen, true)) return check_header(line);
    const auto time = time_of_sample(line);
    const auto list = time ? std::nullopt : number_of_qp_list(line);
    if ((!time && !list) || !line.ends_with('}')) {
      // Recordings that were joined end to end are one, each with its own numbering of QP lists.
      if (check_header(line)) {
        ++part;
        return {};
      }
      ++unknown_lines;
      return {};
    }
    std::string kept = frame.empty() ? compress_frame(line) : std::string(frame);
    held_bytes += kept.size() + sizeof(StoredFile::Sample);
    if (held_bytes > 2 * kLargestRecording) return past_the_size_limit("its content");
    if (time) {
      file.samples.push_back({*time, part, std::move(kept)});
    } else {
      file.qp_lists.emplace(std::pair(part, *list), std::move(kept));
    }
    return {};
  });
  if (!scan) return scan.error().within(name);
  if (!header_seen)
    return Error{fmt::format("{}: {}", name, bytes.empty() ? "the file is empty" : "not an rdmatop recording")};
  if (const std::size_t damaged = scan->damaged_parts + unknown_lines; damaged > 0) {
    warnings.push_back(fmt::format("{}: skipped {}", name, count_of(damaged, "damaged part")));
  }
  if (!scan->problem.empty()) warnings.push_back(name + ": " + scan->problem);
  if (scan->torn_end) warnings.push_back(name + ": the last sample was cut short, and is left out");
  return file;
}

/// Checks the beginning before it reads the rest, so that a large file of another kind fails quickly.
Result<StoredFile> read_recording_file(const std::string& path, std::vector<std::string>& warnings) {
  constexpr std::size_t kReadBytes = std::size_t{1} << 20;
  constexpr std::size_t kFirstLook = std::size_t{5} << 20;  // An lz4 block, up to 4 MiB, decompresses only as a whole.
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat about{};
  if (!fd || ::fstat(fd.get(), &about) != 0) return errno_error("cannot open " + path, errno);
  if (static_cast<std::uint64_t>(about.st_size) > kLargestRecording) return past_the_size_limit(path);
  std::string bytes;
  bool looked = false;
  while (true) {
    const std::size_t filled = bytes.size();
    bytes.resize(filled + kReadBytes);
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd.get(), &bytes[filled], kReadBytes));
    if (count < 0) return errno_error("cannot read " + path, errno);
    bytes.resize(filled + count);
    if (count == 0) return index_lines(bytes, path, warnings);
    if (bytes.size() > kLargestRecording) return past_the_size_limit(path);
    if (bytes.size() >= kFirstLook && !std::exchange(looked, true)) {
      std::vector<std::string> ignored_warnings;
      TRY(index_lines(bytes, path, ignored_warnings));
      bytes.reserve(about.st_size + kReadBytes);
    }
  }
}

/// Gathers files from the newest back, keeping the samples in range.
class Selection {
 public:
  Selection(const TimeRange& range, UnknownNamesHandler on_unknown_names)
      : range_(range), on_unknown_names_(std::move(on_unknown_names)) {}

  /// False once older files can add nothing.
  bool add(StoredFile file) {
    if (file.samples.empty()) return true;
    if (!newest_) newest_ = file.samples.back().time;
    oldest_ = file.samples.front().time;
    if (range_.last) range_.from = std::max(range_.from.value_or(WallTime()), *newest_ - *range_.last);
    std::erase_if(file.samples, [&](const StoredFile::Sample& sample) {
      return (range_.from && sample.time < *range_.from) || (range_.to && sample.time > *range_.to);
    });
    if (!file.samples.empty()) files_.push_front(std::move(file));
    return !range_.from || oldest_ > *range_.from;
  }

  Result<OpenedRecording> finish(const std::string& name, std::vector<std::string> warnings) {
    if (!files_.empty())
      return OpenedRecording{std::make_shared<StoredRecording>(std::move(files_), on_unknown_names_),
                             std::move(warnings)};
    if (!newest_) return Error{name + " holds no complete sample", warnings.empty() ? "" : warnings.front(), ENODATA};
    const bool too_old = range_.from && *newest_ < *range_.from;
    return Error{name + " holds no sample from that time",
                 too_old ? "its last sample is from " + format_date_time(*newest_)
                         : fmt::format("the nearest samples begin at {}", format_date_time(oldest_)),
                 ENODATA};
  }

 private:
  TimeRange range_;
  UnknownNamesHandler on_unknown_names_;
  std::deque<StoredFile> files_;
  std::optional<WallTime> newest_;
  WallTime oldest_;
};

Result<OpenedRecording> open_folder(const std::string& folder, Selection& selection) {
  std::vector<std::string> entries = TRY(list_directory(folder));
  if (std::any_of(entries.begin(), entries.end(), history_sequence_of)) {
    std::erase_if(entries, [](const std::string& entry) { return !history_sequence_of(entry); });
  }
  std::vector<std::string> warnings;
  std::uint64_t total_bytes = 0;
  std::reverse(entries.begin(), entries.end());
  for (const std::string& entry : entries) {
    const std::string path = folder + '/' + entry;
    struct stat about{};
    if (entry.starts_with('.') || ::stat(path.c_str(), &about) != 0 || !S_ISREG(about.st_mode)) continue;
    total_bytes += about.st_size;
    if (total_bytes > kLargestRecording) {
      warnings.push_back(
          fmt::format("{} and older files are left out: the limit is {}", path, format_bytes(kLargestRecording)));
      break;
    }
    auto file = logged("read", path, [&] { return read_recording_file(path, warnings); });
    if (!file) warnings.push_back(file.error().message);
    if (file && !selection.add(*std::move(file))) break;
  }
  return selection.finish(folder, std::move(warnings));
}

}  // namespace

Result<OpenedRecording> open_recording(const std::string& path, const TimeRange& range,
                                       const UnknownNamesHandler& on_unknown_names) {
  Selection selection(range, on_unknown_names);
  if (struct stat about{}; ::stat(path.c_str(), &about) == 0 && S_ISDIR(about.st_mode))
    return open_folder(path, selection);
  std::vector<std::string> warnings;
  selection.add(TRY(logged("read", path, [&] { return read_recording_file(path, warnings); })));
  return selection.finish(path, std::move(warnings));
}

Result<OpenedRecording> open_recording_bytes(std::string_view bytes, const std::string& name) {
  std::vector<std::string> warnings;
  Selection selection({}, {});
  selection.add(TRY(index_lines(bytes, name, warnings)));
  return selection.finish(name, std::move(warnings));
}

}  // namespace rdmatop::collector
