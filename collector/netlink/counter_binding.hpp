#pragma once

#include <cstdint>

#include "core/result.hpp"

namespace rdmatop::collector {

/// Has the driver keep counters apart for each thread that creates QPs from now on, or stops that. The only netlink
/// request that changes anything; it takes CAP_NET_ADMIN.
Status set_counting_by_process(std::uint32_t device, int port, bool on);

}  // namespace rdmatop::collector
