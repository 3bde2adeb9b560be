#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"

/// The recording inside an archive that `rdmatop bundle` wrote.
namespace rdmatop::collector {

inline constexpr std::string_view kBundledRecording = "history.jsonl.zst";

/// Whether a regular file is an archive, compressed or not.
bool is_bundle(const std::string& path);
Result<std::string> read_bundled_recording(const std::string& path);

}  // namespace rdmatop::collector
