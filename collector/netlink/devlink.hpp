#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "core/snapshot.hpp"

namespace rdmatop::collector {

/// From the payload of a DEVLINK_CMD_HEALTH_REPORTER_GET reply, if that is about a PCI function's firmware.
std::optional<HealthReporter> parse_health_reporter(std::string_view payload);

/// Those of every PCI function, with or without an RDMA device. Open to any user, and sends no firmware command, but
/// waits while a driver recovers its NIC. Empty on a kernel without devlink.
Result<std::vector<HealthReporter>> read_health_reporters();

}  // namespace rdmatop::collector
