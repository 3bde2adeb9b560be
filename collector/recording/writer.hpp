#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/result.hpp"
#include "core/snapshot.hpp"

namespace rdmatop::collector {

/// Appends Snapshots to a new file: JSON Lines, each line in a zstd frame of its own with a checksum.
class RecordingWriter {
 public:
  /// Never overwrites: an existing path is an error.
  static Result<RecordingWriter> create(const std::string& path);
  RecordingWriter(RecordingWriter&&) noexcept;
  RecordingWriter& operator=(RecordingWriter&&) noexcept;
  ~RecordingWriter();

  /// On failure the file is left as it was, and a later call may succeed.
  Status append(const Snapshot& snapshot);
  std::uint64_t bytes() const;

 private:
  struct State;
  explicit RecordingWriter(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace rdmatop::collector
