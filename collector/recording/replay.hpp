#pragma once

#include <memory>

#include "core/device_filter.hpp"
#include "core/source.hpp"

namespace rdmatop::collector {

/// Gives a recording's Snapshots at the pace at which they were taken, skipping long gaps and damaged samples.
std::unique_ptr<Source> start_replay(std::shared_ptr<const Recording> recording);

/// The same recording with only the devices that `filter` admits.
std::shared_ptr<const Recording> filtered(std::shared_ptr<const Recording> recording, DeviceFilter filter);

}  // namespace rdmatop::collector
