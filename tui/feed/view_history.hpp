#pragma once

#include <cstddef>
#include <vector>

#include "tui/frame.hpp"

namespace rdmatop::tui {

/// Remembers what an Assessment does not: past rates, cleared findings, earlier PSNs and probe results.
class ViewHistory {
 public:
  /// Enough to fill a graph on a wide terminal.
  static constexpr std::size_t kPoints = 256;
  static constexpr std::size_t kClearedEpisodes = 500;

  /// `cleared` are episodes from before the first Assessment, the latest first.
  explicit ViewHistory(std::vector<analysis::Episode> cleared = {}) : frame_{.timeline = std::move(cleared)} {}

  /// Returns the findings that are new or more severe, the worst first.
  std::vector<Finding> add(analysis::AssessmentPtr assessment);
  /// Has no Assessment before the first add().
  const Frame& frame() const { return frame_; }

 private:
  void extend_series(const analysis::Assessment& now);
  void update_timeline(const std::vector<analysis::Episode>& just_cleared);
  void remember_qps(const Snapshot& before, const Snapshot& now);

  analysis::EpisodeTracker episodes_;
  Frame frame_;
};

}  // namespace rdmatop::tui
