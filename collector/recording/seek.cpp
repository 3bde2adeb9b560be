#include "collector/recording/seek.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "catalog/port_roles.hpp"
#include "collector/recording/differences.hpp"
#include "collector/recording/format.hpp"
#include "collector/recording/frames.hpp"
#include "collector/recording/history.hpp"
#include "os/files.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::collector {
namespace {

/// Holds several compressed samples of a host with eight NICs.
constexpr std::size_t kSeekBytes = std::size_t{64} << 10;

/// Fewer bytes at the end of the file.
Result<std::string> read_part(const std::string& path, std::uint64_t offset, std::size_t size) {
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) return errno_error("cannot open " + path, errno);
  std::string bytes(size, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(::pread(fd.get(), bytes.data(), size, static_cast<off_t>(offset)));
  if (count < 0) return errno_error("cannot read " + path, errno);
  bytes.resize(count);
  return bytes;
}

std::optional<WallTime> time_of_whole_sample(std::string_view line) {
  return line.ends_with('}') ? time_of_sample(line) : std::nullopt;
}

std::optional<WallTime> first_time_in(std::string_view bytes) {
  std::optional<WallTime> time;
  // An error is how a scan is stopped.
  if (has_history_header(bytes)) {
    std::ignore = scan_records(bytes, [&](const Record& record) {
      time = record.time;
      return Status(Error{});
    });
    return time;
  }
  std::ignore = scan_lines(bytes, [&](std::string_view line, std::string_view /*frame*/) {
    time = time_of_whole_sample(line);
    return time ? Error{} : Status();
  });
  return time;
}

/// The part of a file that holds the sample wanted. Each line is a zstd frame of its own, so the file can be bisected.
Result<std::string> read_part_around(const std::string& path, std::uint64_t size, WallTime time) {
  std::uint64_t begin = 0;
  std::uint64_t end = size;
  while (end - begin > 2 * kSeekBytes) {
    const std::uint64_t middle = begin + (end - begin) / 2;
    const std::string part = TRY(read_part(path, middle, kSeekBytes));
    const std::size_t frame = part.find(kZstdMagic);
    const auto found = frame == std::string::npos ? std::nullopt : first_time_in(std::string_view(part).substr(frame));
    if (!found) break;
    (*found <= time ? begin : end) = middle + frame;
  }
  return read_part(path, begin, end - begin);
}

Status check_beginning(const std::string& path, std::string_view head) {
  if (head.empty()) return Error{path + ": the file is empty"};
  // With some compressions, so short a part gives no line at all.
  Status header;
  std::ignore = scan_lines(head, [&](std::string_view line, std::string_view /*frame*/) {
    header = check_header(line);
    return Status(Error{});
  });
  return header ? header : header.error().within(path);
}

/// Such files are small, and a record's time is read without decoding it.
Result<DecodedSample> decode_records_up_to(const std::string& path, WallTime time) {
  std::vector<Record> needed;
  const auto scan = scan_records(TRY(read_file(path, kLargestRecording)), [&](Record record) {
    if (record.kind == RecordKind::QpList) return Status();
    if (record.time > time && !needed.empty()) return Status(Error{});
    if (record.kind == RecordKind::FirstLine) needed.clear();
    needed.push_back(std::move(record));
    return Status();
  });
  if (needed.empty()) return scan ? Error{path + " holds no complete sample"} : scan.error().within(path);
  DifferenceDecoder decoder;
  for (const Record& record : needed) {
    if (const Status advanced = decoder.advance(record); !advanced) return advanced.error().within(path);
  }
  std::set<std::string> unknown_names;
  auto sample = decoder.sample(unknown_names);
  return sample ? sample : sample.error().within(path);
}

Result<DecodedSample> decode_line_at(const std::string& path, WallTime time) {
  std::error_code failure;
  const std::uint64_t size = std::min<std::uint64_t>(std::filesystem::file_size(path, failure), kLargestRecording);
  if (failure) return errno_error("cannot read " + path, failure.value());
  const std::string part = TRY(read_part_around(path, size, time));
  std::string chosen;
  const auto scan = scan_lines(part, [&](std::string_view line, std::string_view /*frame*/) {
    const auto at = time_of_whole_sample(line);
    if (at && (*at <= time || chosen.empty())) chosen = line;
    return at > time ? Error{} : Status();
  });
  if (chosen.empty()) return scan ? Error{path + " holds no complete sample"} : scan.error().within(path);
  std::set<std::string> unknown_names;
  auto sample = parse_sample(chosen, unknown_names);
  return sample ? sample : sample.error().within(path);
}

Result<SnapshotPtr> read_file_sample_at(const std::string& path, WallTime time) {
  const std::string head = TRY(read_part(path, 0, kSeekBytes));
  const bool has_records = has_history_header(head);
  if (!has_records) TRY(check_beginning(path, head));
  DecodedSample sample = TRY(has_records ? decode_records_up_to(path, time) : decode_line_at(path, time));
  assign_roles(sample.snapshot.devices);
  return SnapshotPtr(std::make_shared<const Snapshot>(std::move(sample.snapshot)));
}

}  // namespace

Result<std::vector<std::string>> recording_files(const std::string& folder) {
  const std::vector<std::string> entries = TRY(list_directory(folder));
  const bool is_history = std::any_of(entries.begin(), entries.end(), history_sequence_of);
  std::vector<std::string> files;
  for (const std::string& entry : entries) {
    std::string path = folder + '/' + entry;
    struct stat about{};
    if (entry.starts_with('.') || (is_history && !history_sequence_of(entry))) continue;
    if (::stat(path.c_str(), &about) == 0 && S_ISREG(about.st_mode)) files.push_back(std::move(path));
  }
  return files;
}

std::optional<WallTime> time_of_first_sample(const std::string& file) {
  const auto head = read_part(file, 0, kSeekBytes);
  return head ? first_time_in(*head) : std::nullopt;
}

Result<SnapshotPtr> read_sample_at(const std::string& path, WallTime time) {
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) return read_file_sample_at(path, time);
  std::vector<std::string> files = TRY(recording_files(path));
  Result<SnapshotPtr> sample = Error{path + " holds no complete sample"};
  // A file that cannot be read is left out, and the search repeated.
  while (!sample && !files.empty()) {
    const auto later = std::partition_point(files.begin() + 1, files.end(), [&](const std::string& file) {
      if (const auto begins = time_of_first_sample(file)) return *begins <= time;
      // A long list of QPs can come before the first sample.
      const auto first = read_file_sample_at(file, WallTime());
      return !first || (*first)->wall_time <= time;
    });
    sample = read_file_sample_at(*std::prev(later), time);
    files.erase(std::prev(later));
  }
  return sample;
}

}  // namespace rdmatop::collector
