#pragma once

#include <set>
#include <string>

#include "analysis/assessment.hpp"

namespace rdmatop::analysis {

/// The devices on which something has just happened, for Demand::watched_devices.
std::set<std::string> devices_to_watch(const Assessment& assessment);

}  // namespace rdmatop::analysis
