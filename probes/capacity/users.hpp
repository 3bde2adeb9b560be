#pragma once

#include <string>

#include "core/result.hpp"
#include "core/snapshot.hpp"

namespace rdmatop::probes {

/// Fails, saying who, unless `snapshot` shows that only the process `own_pid` and the kernel's housekeeping use the
/// device. Not being able to see is a failure too.
Status require_unused(const Snapshot& snapshot, const std::string& device, int own_pid);

}  // namespace rdmatop::probes
