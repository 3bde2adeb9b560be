#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "collector/recording/frames.hpp"
#include "core/time.hpp"

/// A history file of format 2: a header line, then records. docs/recordings.md has the layout.
namespace rdmatop::collector {

enum class RecordKind : char {
  FirstLine = 'F',    ///< A sample's line, which needs no record before it.
  NextLine = 'L',     ///< A sample's line, compressed against the last line.
  Differences = 'D',  ///< How the numbers differ from those of the sample before.
  Times = 'T',        ///< The same, where only times differ.
  QpList = 'Q',
};

struct Record {
  RecordKind kind = RecordKind::FirstLine;
  WallTime time;
  std::string frame;
};

std::string history_header();
std::string bytes_of(const Record& record);

/// Whether a file that begins so is of this format or a later one, even if it was compressed afterwards.
bool has_history_header(std::string_view bytes);
/// Calls `take` for each intact record, less those that depend on a damaged one. Stops at the first error of `take`.
Result<LineScan> scan_records(std::string_view bytes, const std::function<Status(Record)>& take);

}  // namespace rdmatop::collector
