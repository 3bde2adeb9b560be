#pragma once

#include <deque>
#include <map>

#include "analysis/assessment.hpp"

namespace rdmatop::analysis {

/// What each count gained. Unknown where either reading lacks it, or it was cleared in between.
CableCounts rise_between(const CableCounts& before, const CableCounts& now);

/// Follows the cables of one port from reading to reading.
class CableTracker {
 public:
  /// `link_changes` counts the link's downs and ups. Training causes errors, so no window may hold one.
  std::vector<CableActivity> update(const Port& port, std::uint64_t link_changes);

 private:
  struct Track {
    std::optional<Cable> last;
    std::uint64_t link_changes = 0;
    CableActivity activity;
  };
  std::map<std::string, Track> tracks_;  ///< By bond member.
};

/// Symbol errors that come too slowly for the rules' window.
class SlowErrorTracker {
 public:
  SteadyErrors update(MonoTime now, std::uint64_t new_errors, std::uint64_t link_changes);

 private:
  struct Burst {
    MonoTime at;
    std::uint64_t errors = 0;
  };
  std::deque<Burst> bursts_;
  std::uint64_t link_changes_ = 0;
  std::optional<MonoTime> changed_at_;
};

}  // namespace rdmatop::analysis
