#pragma once

#include <set>
#include <string>

#include "analysis/assessment.hpp"
#include "analysis/episodes.hpp"

namespace rdmatop::cli {

/// The exporter's log on stderr: one line when a finding or a failure begins, and one when it ends.
class Journal {
 public:
  /// `history` is the status of the last write to --history.
  void update(const analysis::Assessment& assessment, const ReaderStatus& history);

 private:
  void follow_findings(const analysis::Assessment& assessment);
  void follow_source(const ReaderStatus& status, std::set<std::string>& failing) const;

  analysis::EpisodeTracker episodes_;
  std::set<std::string> failing_sources_;
  bool without_devices_ = false;
};

}  // namespace rdmatop::cli
