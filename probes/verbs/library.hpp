#pragma once

#include <optional>
#include <string>

#include "core/result.hpp"

/// libibverbs is loaded on first use, so that the commands that touch no device run on a host without it.
namespace rdmatop::probes {

/// Why there is no libibverbs. ibv_get_device_list then lists nothing, so no other verb can be reached.
Status load_verbs_library();

/// The file that was loaded. Its name ends in the release of rdma-core.
std::optional<std::string> verbs_library_path();

}  // namespace rdmatop::probes
