#pragma once

#include <optional>
#include <vector>

#include "catalog/thresholds.hpp"
#include "core/failure_class.hpp"
#include "diagnosis/failed_paths.hpp"
#include "diagnosis/suspect.hpp"

namespace rdmatop::diagnosis {

/// What is known of a failure before the hosts' own counters are looked at.
struct JobFailure {
  FailureClass failure = FailureClass::NotRdma;
  std::optional<WallTime> failed_at;
  std::optional<Onset> onset;
  FailedPath first;
  NameSet ends;       ///< The reporters and the peers of the errors.
  NameSet job_hosts;  ///< Every host that is known to have run the job.
  Thresholds thresholds;
};

/// From a little before the fault must have begun to a little after the first error.
std::optional<TimeWindow> window_of(const JobFailure& job);

/// Adds what `source` shows to `checks`, and reorders `suspects` by all of those. Where there is no suspect and the
/// counters of just one host show a cause, that host becomes the suspect.
void check_hosts(const JobFailure& job, EvidenceSource& source, std::vector<Suspect>& suspects,
                 std::vector<HostCheck>& checks);

HostCheck unavailable(const EvidenceSource& source, const Error& why);

}  // namespace rdmatop::diagnosis
