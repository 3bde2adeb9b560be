#include "collector/recording/reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "collector/recording/bundle.hpp"
#include "collector/recording/format.hpp"
#include "collector/recording/frames.hpp"
#include "collector/recording/seek.hpp"
#include "collector/recording/stored_recording.hpp"
#include "core/units.hpp"
#include "os/log.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::collector {
namespace {

Error past_the_size_limit(const std::string& name) {
  return {fmt::format("{} is larger than the limit of {}", name, format_bytes(kLargestRecording)),
          "open a part of it: a recording can be cut at any byte, as with 'head -c 1G'", EFBIG};
}

void warn_of_damage(const std::string& name, const LineScan& scan, std::size_t unknown_parts,
                    std::vector<std::string>& warnings) {
  if (const std::size_t damaged = scan.damaged_parts + unknown_parts; damaged > 0) {
    warnings.push_back(fmt::format("{}: skipped {}", name, count_of(damaged, "damaged part")));
  }
  if (!scan.problem.empty()) warnings.push_back(name + ": " + scan.problem);
  if (scan.torn_end) warnings.push_back(name + ": the last sample was cut short, and is left out");
}

Result<StoredFile> index_records(std::string_view bytes, const std::string& name, std::vector<std::string>& warnings) {
  StoredFile file{name};
  std::size_t part = 0, unknown_lists = 0;
  std::shared_ptr<std::vector<Record>> records;
  const auto scan = scan_records(bytes, [&](Record record) {
    if (record.kind == RecordKind::QpList) {
      const auto number = number_of_qp_list(decompress_frame(record.frame).value_or(""));
      unknown_lists += number ? 0 : 1;
      // A number comes again where files were joined end to end.
      if (number && file.qp_lists.contains({part, *number})) ++part;
      if (number) file.qp_lists.emplace(std::pair(part, *number), std::move(record.frame));
      return Status();
    }
    if (record.kind == RecordKind::FirstLine) records = std::make_shared<std::vector<Record>>();
    file.samples.push_back({record.time, part, {}, records, records->size()});
    records->push_back(std::move(record));
    return Status();
  });
  if (!scan) return scan.error().within(name);
  warn_of_damage(name, *scan, unknown_lists, warnings);
  return file;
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
  warn_of_damage(name, *scan, unknown_lines, warnings);
  return file;
}

Result<StoredFile> index_file(std::string_view bytes, const std::string& name, std::vector<std::string>& warnings) {
  return (has_history_header(bytes) ? index_records : index_lines)(bytes, name, warnings);
}

/// Checks the beginning before it reads the rest, so that a large file of another kind fails quickly.
Result<StoredFile> read_recording_file(const std::string& path, std::vector<std::string>& warnings) {
  constexpr std::size_t kReadBytes = std::size_t{1} << 20;
  constexpr std::size_t kFirstLook = std::size_t{5} << 20;  // An lz4 block, up to 4 MiB, decompresses only as a whole.
  if (is_bundle(path)) {
    const Result<std::string> bundled = read_bundled_recording(path);
    return bundled ? index_file(*bundled, path, warnings) : bundled.error().within(path);
  }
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
    if (count == 0) return index_file(bytes, path, warnings);
    if (bytes.size() > kLargestRecording) return past_the_size_limit(path);
    if (bytes.size() >= kFirstLook && !std::exchange(looked, true)) {
      std::vector<std::string> ignored_warnings;
      TRY(index_file(bytes, path, ignored_warnings));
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
    if (!newest_) {
      newest_ = file.samples.back().time;
      if (range_.from_before_end) range_.from = *newest_ - *range_.from_before_end;
      if (range_.to_before_end) range_.to = *newest_ - *range_.to_before_end;
    }
    oldest_ = file.samples.front().time;
    std::erase_if(file.samples, [&](const StoredFile::Sample& sample) { return leave_out(sample.time); });
    if (!file.samples.empty()) files_.push_front(std::move(file));
    return !range_.from || oldest_ > *range_.from;
  }

  /// Whether the file begins after the range, and so need not be read. The newest is always read, for its end.
  bool skip(const std::string& path) {
    const auto first = newest_ && range_.to ? time_of_first_sample(path) : std::nullopt;
    if (!first || *first <= *range_.to) return false;
    oldest_ = *first;
    return leave_out(*first);
  }

  /// `oldest_file` is that of a folder, which may not have been read.
  Result<OpenedRecording> finish(const std::string& name, std::vector<std::string> warnings,
                                 const std::string& oldest_file = {}) {
    if (!files_.empty())
      return OpenedRecording{std::make_shared<StoredRecording>(std::move(files_), on_unknown_names_),
                             std::move(warnings)};
    if (!newest_) return Error{name + " holds no complete sample", warnings.empty() ? "" : warnings.front(), ENODATA};
    if (!oldest_file.empty()) oldest_ = time_of_first_sample(oldest_file).value_or(oldest_);
    std::string covered = fmt::format("it covers {} to {}", format_date_time(oldest_), format_date_time(*newest_));
    if (range_.from && range_.to && *range_.to < *range_.from)
      return Error{"the period ends before it begins", covered};
    if (last_before_ && first_after_) {
      covered +=
          fmt::format(", with a gap from {} to {}", format_date_time(*last_before_), format_date_time(*first_after_));
    }
    return Error{name + " holds no sample from that time", covered, ENODATA};
  }

 private:
  bool leave_out(WallTime time) {
    const bool early = range_.from && time < *range_.from;
    const bool late = range_.to && time > *range_.to;
    if (early) last_before_ = std::max(last_before_.value_or(time), time);
    if (late) first_after_ = std::min(first_after_.value_or(time), time);
    return early || late;
  }

  TimeRange range_;
  UnknownNamesHandler on_unknown_names_;
  std::deque<StoredFile> files_;
  std::optional<WallTime> newest_, last_before_, first_after_;
  WallTime oldest_;
};

Result<OpenedRecording> open_folder(const std::string& folder, Selection& selection) {
  std::vector<std::string> paths = TRY(recording_files(folder));
  std::vector<std::string> warnings;
  std::uint64_t total_bytes = 0;
  std::reverse(paths.begin(), paths.end());
  for (const std::string& path : paths) {
    struct stat about{};
    if (selection.skip(path) || ::stat(path.c_str(), &about) != 0) continue;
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
  return selection.finish(folder, std::move(warnings), paths.empty() ? "" : paths.back());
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
  selection.add(TRY(index_file(bytes, name, warnings)));
  return selection.finish(name, std::move(warnings));
}

}  // namespace rdmatop::collector
