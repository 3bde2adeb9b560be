#pragma once

#include <string>

#include "core/result.hpp"
#include "core/snapshot.hpp"

namespace rdmatop::probes {

/// Fails, and names the users, unless `snapshot` shows that only the process `own_pid` and the core kernel modules use
/// the device. It also fails if the users cannot be seen.
Status require_unused(const Snapshot& snapshot, const std::string& device, int own_pid);

}  // namespace rdmatop::probes
