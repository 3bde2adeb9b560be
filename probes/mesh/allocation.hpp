#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "os/tcp.hpp"

namespace rdmatop::probes {

inline constexpr std::uint16_t kDefaultMeshPort = 18521;
inline constexpr std::size_t kMaxMeshHosts = 8192;

/// The hosts of one run, in the same order on each of them.
struct MeshAllocation {
  std::vector<std::string> entries;  ///< As given: HOST or HOST:PORT.
  std::vector<Address> addresses;
  std::size_t own = 0;
  std::string own_name;  ///< As the scheduler knows this host.
};

struct AllocationRequest {
  std::optional<std::string> hosts;  ///< In Slurm's form. Without it, the launcher's.
  std::optional<std::size_t> rank;   ///< This host's position. Without it, by its name or the launcher.
  std::uint16_t port = kDefaultMeshPort;
  std::string host_name;
  std::function<std::string(const char*)> variable;  ///< Of the environment; empty if it is not set.
};

/// Nothing for a task that is not the first of its host, and so has nothing to do.
Result<std::optional<MeshAllocation>> find_allocation(const AllocationRequest& request);

}  // namespace rdmatop::probes
