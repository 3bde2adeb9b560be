#pragma once

#include <vector>

#include "core/finding.hpp"

namespace rdmatop::analysis {

/// One finding over time.
struct Episode {
  /// The last version with the highest severity. Its `since` and `last_seen` cover the whole episode.
  Finding finding;
  Finding latest;
  WallTime end;  ///< Of the sample in which it cleared, or of the latest sample.
  bool cleared = false;
  unsigned times_raised = 1;

  /// Continues this episode with a later one about the same subject.
  void extend(const Episode& later);
};

/// Follows findings from one sample to the next.
class EpisodeTracker {
 public:
  struct Changes {
    std::vector<Finding> raised;  ///< New, or more severe than in the sample before.
    std::vector<Episode> cleared;
  };

  Changes update(const std::vector<Finding>& findings, WallTime now);
  /// In the order of the last sample's findings.
  const std::vector<Episode>& active() const { return active_; }

 private:
  std::vector<Episode> active_;
};

}  // namespace rdmatop::analysis
