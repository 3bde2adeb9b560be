#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "collector/recording/writer.hpp"

namespace rdmatop::collector {

/// The number of a file of a history folder. Unknown for any other name.
std::optional<std::uint64_t> history_sequence_of(std::string_view name);

/// A folder of recordings. The oldest is deleted to keep the total under a size.
/// It deletes only files that it named itself.
class History {
 public:
  /// Creates the folder if needed. Fails if another process is writing to it.
  static Result<History> open(const std::string& folder, std::uint64_t max_bytes);

  /// A failure, such as a full disk, loses only this sample.
  Status append(const Snapshot& snapshot);
  std::uint64_t bytes() const;

 private:
  struct File {
    std::string path;
    std::uint64_t bytes = 0;
  };

  bool drop_oldest();
  void make_room(std::uint64_t wanted);
  Status write(const Snapshot& snapshot);

  std::string folder_;
  std::uint64_t max_bytes_ = 0, last_sequence_ = 0, largest_append_ = 0, first_append_ = 0;
  UniqueFd lock_;
  std::deque<File> files_;  ///< Oldest first. The writer's is the last.
  std::optional<RecordingWriter> writer_;
};

}  // namespace rdmatop::collector
