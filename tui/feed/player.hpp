#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/analyzer.hpp"
#include "core/source.hpp"
#include "tui/feed/chronicle.hpp"
#include "tui/wishes.hpp"

namespace rdmatop::tui {

/// A place in a recording, with the analysis that leads up to it. It works a sample at a time and has no clock, so
/// its caller can pace it and interrupt it.
class Player {
 public:
  Player(const Recording& recording, const analysis::AnalyzerOptions& options);

  /// Sets the target. False where that is a finding and the survey has found none that way.
  bool aim(const Seek& seek);
  bool arrived() const { return shown_.next == target_ + 1; }
  bool at_end() const { return target_ + 1 == recording_.size(); }
  /// Analyses one sample on the way to the target. One that cannot be read is passed over.
  Status advance();
  /// The recorded time from the target to the sample after it.
  Duration gap() const;

  /// The survey goes through the whole recording once, to find where findings are raised.
  bool surveyed() const { return survey_.next == recording_.size(); }
  void survey_one();

  /// Null until a sample has been read.
  FramePtr frame() const;
  Playhead playhead() const;

 private:
  struct Pass {
    analysis::Analyzer analyzer;
    Chronicle chronicle;
    std::size_t next = 0;
  };

  Status read_into(Pass& pass) const;
  std::size_t index_after(Duration offset) const;
  std::optional<std::size_t> nearest_landmark(int direction) const;
  void restart_at(std::size_t index);

  const Recording& recording_;
  analysis::AnalyzerOptions options_;
  Pass shown_, survey_;
  std::size_t target_ = 0;
  std::vector<Landmark> landmarks_;
};

}  // namespace rdmatop::tui
