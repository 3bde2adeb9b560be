#pragma once

#include "analysis/past_day.hpp"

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
  Duration watched{};
  PastDay past;  ///< Its faults are in `review`.
};

/// `fail_on` picks the findings that count; empty for all. `review` needs a sample.
DoctorReport make_doctor_report(Review review, bool recorded, const std::vector<FindingId>& fail_on, PastDay past = {},
                                const Thresholds& thresholds = {});

/// How long ago a finding that has cleared was last seen.
Duration age_of(const Episode& episode, const Review& review);

/// "link_down mlx5_0, link_flap mlx5_3 (2 h 5 min ago)": what makes this host unfit for jobs. Empty if nothing does.
/// `fail_on` picks the findings that count, and may name some that do not drain by themselves.
std::string drain_reason(const DoctorReport& doctor, const std::vector<FindingId>& fail_on);

}  // namespace rdmatop::analysis
