#pragma once

#include "probes/checks/connection.hpp"

namespace rdmatop::probes {

inline constexpr std::uint32_t kMaxMeshFlows = 1024;

/// Counts datagrams on `path.flows` flows in each direction. If none is lost it then writes over RC, as a job would.
MeshResult test_path(const Path& path, bool bandwidth);

}  // namespace rdmatop::probes
