#pragma once

#include <cstdint>
#include <string>

#include "probes/fault.hpp"

namespace rdmatop::probes {

/// What a refused call was for.
struct Allocation {
  std::string device;
  bool context = false;            ///< The cgroup counts open devices apart from all other objects.
  std::uint64_t pinned_bytes = 0;  ///< At most this much would have been pinned.
};

/// Names the limit on this process that refused a call: permissions, the rdma cgroup, memlock or vm.max_map_count.
/// Returns `refusal` if none did. Call it before freeing anything: it compares current use with each limit.
Fault explain_by_limit(const Fault& refusal, const Allocation& allocation);

}  // namespace rdmatop::probes
