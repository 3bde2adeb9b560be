#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/port.hpp"
#include "core/result.hpp"

namespace rdmatop::collector {

/// Those of an interface's statistics (there can be thousands) that the counter table knows for `driver`.
Result<std::vector<Counter>> read_ethtool_counters(const std::string& interface, const std::string& driver);
/// Whether link-wide pause is on in either direction.
std::optional<bool> read_global_pause(const std::string& interface);

}  // namespace rdmatop::collector
