#pragma once

#include <string_view>

#include "analysis/look_back.hpp"

/// Narrowing a look back to one job. `job` is its id or its name: "4711", "4711_3", "slurm:4711", or a pod's.
namespace rdmatop::analysis {

/// From the sample before its processes first held anything, to a few seconds after they last did.
std::optional<std::pair<WallTime, WallTime>> period_of_job(const Recording& recording, std::string_view job);
/// Leaves out the processes of other jobs, and the findings about them.
void keep_only_job(Review& review, std::string_view job);

}  // namespace rdmatop::analysis
