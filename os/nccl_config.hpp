#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/result.hpp"

/// NCCL's settings, as the process `pid` sees them, or without one, this process.
namespace rdmatop {

/// A variable, and where it was set.
struct NcclSetting {
  std::string name, value, source;
};

/// The NCCL_ variables and HOME.
Result<std::vector<NcclSetting>> read_nccl_environment(std::optional<int> pid);

/// Appends those of NCCL_CONF_FILE or ~/.nccl.conf, as `settings` names them, then those of /etc/nccl.conf. The job
/// chooses these paths and the reader may be root, so only regular files of up to 64 KiB are read. False if a
/// file may exist but could not be read.
bool add_nccl_conf_files(std::optional<int> pid, std::vector<NcclSetting>& settings);

/// The first entry of that name, which is the one that NCCL uses. Null if there is none.
const NcclSetting* find_nccl_setting(const std::vector<NcclSetting>& settings, std::string_view name);

}  // namespace rdmatop
