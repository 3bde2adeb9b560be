#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/time.hpp"
#include "os/byte_stream.hpp"

namespace rdmatop::triage {

struct LogFile {
  std::string name;
  std::function<Result<ByteStreamPtr>()> open;
  std::optional<WallTime> modified;
  /// Named by the user, not found in a directory, and so read even if it starts like a binary file.
  bool named = true;
};

/// The files that `paths` name or contain, each once. A path that cannot be read is a LogFile that fails to open.
/// In a directory only regular files count, and links to other directories are not followed.
Result<std::vector<LogFile>> find_log_files(const std::vector<std::string>& paths);

}  // namespace rdmatop::triage
