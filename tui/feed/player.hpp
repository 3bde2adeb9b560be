#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/analyzer.hpp"
#include "core/source.hpp"
#include "tui/feed/view_history.hpp"
#include "tui/view_request.hpp"

namespace rdmatop::tui {

/// A position in a recording, with the analysis up to it. It reads one sample a call and has no clock, so the caller
/// sets the speed and can interrupt it.
class Player {
 public:
  Player(const Recording& recording, const analysis::AnalyzerOptions& options);

  /// False for a seek to a finding, if the scan has found none in that direction.
  bool set_target(const Seek& seek);
  bool arrived() const { return shown_.next == target_ + 1; }
  bool at_end() const { return target_ + 1 == recording_.size(); }
  /// Analyses one sample on the way to the target. One that cannot be read is skipped.
  Status advance();
  /// The recorded time from the target to the sample after it.
  Duration gap() const;

  /// The scan goes through the whole recording once, to find where findings are raised.
  bool scanned() const { return scan_.next == recording_.size(); }
  void scan_one();

  /// Null until a sample has been read.
  FramePtr frame() const;
  ReplayPosition replay() const;

 private:
  struct Pass {
    analysis::Analyzer analyzer;
    ViewHistory history;
    std::size_t next = 0;
  };

  /// Returns the findings that the sample raised.
  Result<std::vector<Finding>> read_into(Pass& pass) const;
  std::size_t index_after(Duration offset) const;
  std::optional<std::size_t> nearest_mark(int direction) const;
  void restart_at(std::size_t index);

  const Recording& recording_;
  analysis::AnalyzerOptions options_;
  Pass shown_, scan_;
  std::size_t target_ = 0;
  std::vector<FindingMark> marks_;
};

}  // namespace rdmatop::tui
