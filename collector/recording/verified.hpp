#pragma once

#include <optional>
#include <string>

#include "core/result.hpp"
#include "core/time.hpp"

/// When `rdmatop verify` last passed, kept in a history folder.
namespace rdmatop::collector {

/// Unknown if it never has, and for a time in the future, which would hide faults that are yet to come.
std::optional<WallTime> read_verified_time(const std::string& folder);
/// Creates the folder if needed.
Status write_verified_time(const std::string& folder, WallTime time);

}  // namespace rdmatop::collector
