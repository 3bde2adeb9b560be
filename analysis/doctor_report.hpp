#pragma once

#include "analysis/look_back.hpp"

namespace rdmatop::analysis {

/// A count of faults from before the watch began. History, not a present fault.
struct OldCount {
  std::string device;
  std::optional<int> port;
  std::string counter;
  std::uint64_t count = 0;
};

/// What `rdmatop doctor` reports.
struct DoctorReport {
  Review review;
  bool recorded = false;  ///< From a recording, not from watching.
  std::vector<OldCount> old_counts;
  bool failed = false;  ///< Whether a finding sets the exit status.
};

/// `fail_on` picks the findings that count; empty for all. `review` needs a sample.
DoctorReport make_doctor_report(Review review, bool recorded, const std::vector<FindingId>& fail_on);

}  // namespace rdmatop::analysis
