#include "analysis/episodes.hpp"

#include <algorithm>
#include <utility>

namespace rdmatop::analysis {

void Episode::extend(const Episode& later) {
  const WallTime since = finding.since;
  // A finding that only hysteresis keeps has no new evidence.
  const bool seen_again = later.finding.last_seen != finding.last_seen;
  if (seen_again && later.finding.severity >= finding.severity) finding = later.finding;
  finding.since = since;
  finding.last_seen = later.finding.last_seen;
  if (cleared) times_raised += later.times_raised;
  latest = later.latest;
  end = later.end;
  cleared = later.cleared;
}

EpisodeTracker::Changes EpisodeTracker::update(const std::vector<Finding>& findings, WallTime now) {
  Changes changes{.cleared = std::exchange(active_, {})};
  for (const Finding& finding : findings) {
    const auto known =
        std::ranges::find_if(changes.cleared, [&](const Episode& e) { return same_subject(e.finding, finding); });
    if (known == changes.cleared.end() || finding.severity > known->latest.severity) changes.raised.push_back(finding);
    if (known == changes.cleared.end()) {
      active_.push_back({finding, finding, now});
    } else {
      active_.emplace_back(std::move(*known)).extend({finding, finding, now});
      changes.cleared.erase(known);
    }
  }
  for (Episode& episode : changes.cleared) {
    episode.cleared = true;
    episode.end = now;
  }
  return changes;
}

}  // namespace rdmatop::analysis
