#pragma once

#include "core/gid.hpp"
#include "os/unique_fd.hpp"
#include "probes/fault.hpp"

/// What RoCE leaves to the kernel's IP stack.
namespace rdmatop::probes {

/// Looks the route up, and sends nothing. True unless the kernel is known to have none.
bool has_route(const Gid& from, const Gid& to);

/// The multicast check's group, from the organisation-local IPv4 range.
Gid probe_group();
/// Attaching a QP tells only the NIC. The switches learn of a member by IGMP, which lasts as long as this socket.
Checked<UniqueFd> join_ip_group(const Gid& own_address);

}  // namespace rdmatop::probes
