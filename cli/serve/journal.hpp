#pragma once

#include <set>
#include <string>

#include "analysis/assessment.hpp"
#include "analysis/episodes.hpp"

namespace rdmatop::cli {

/// The exporter's log on stderr: the words that a metric cannot carry, once when a trouble begins and once when it
/// ends.
class Journal {
 public:
  /// `history` is how the last write to the flight recorder went.
  void update(const analysis::Assessment& assessment, const ReaderStatus& history);

 private:
  void follow_findings(const analysis::Assessment& assessment);
  void follow_source(const ReaderStatus& status, std::set<std::string>& failing) const;

  analysis::EpisodeTracker episodes_;
  std::set<std::string> failing_sources_;
  bool without_devices_ = false;
};

}  // namespace rdmatop::cli
