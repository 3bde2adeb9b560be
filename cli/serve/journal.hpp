#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/assessment.hpp"

namespace rdmatop::cli {

/// The exporter's log on stderr: the words that a metric cannot carry, once when a trouble begins and once when it
/// ends.
class Journal {
 public:
  /// `history` is how the last write to the flight recorder went.
  void update(const analysis::Assessment& assessment, const ReaderStatus& history);

 private:
  void follow_findings(const std::vector<Finding>& findings);
  void follow_source(const ReaderStatus& status, std::set<std::string>& failing) const;

  std::vector<Finding> findings_;
  std::set<std::string> failing_sources_;
  bool without_devices_ = false;
};

}  // namespace rdmatop::cli
