#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "collector/recording/differences.hpp"
#include "core/result.hpp"
#include "core/snapshot.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::collector {

/// `Lines` is JSON that zstdcat shows. `Differences` is far smaller, and keeps times to the millisecond.
enum class RecordingFormat { Lines, Differences };

/// Appends Snapshots to a new file.
class RecordingWriter {
 public:
  /// Never overwrites: an existing path is an error.
  static Result<RecordingWriter> create(const std::string& path, RecordingFormat format = RecordingFormat::Lines);
  /// In an empty file that is already open. `name` is for messages.
  static Result<RecordingWriter> start(UniqueFd file, const std::string& name,
                                       RecordingFormat format = RecordingFormat::Lines);

  /// On failure the file is left as it was, and a later call may succeed.
  Status append(const Snapshot& snapshot);
  std::uint64_t bytes() const { return bytes_; }

 private:
  struct WrittenList {
    std::shared_ptr<const QpTable> table;
    std::uint64_t number = 0;
  };
  using WrittenLists = std::map<std::pair<std::string, std::string_view>, WrittenList>;  ///< By device and key.

  RecordingWriter(std::string path, UniqueFd file) : path_(std::move(path)), file_(std::move(file)) {}
  Status write(std::string_view frames);

  std::string path_;
  UniqueFd file_;
  std::uint64_t bytes_ = 0, lists_written_ = 0;
  WrittenLists last_lists_;
  std::optional<DifferenceEncoder> differences_;
};

}  // namespace rdmatop::collector
