#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "probes/path/ports.hpp"

/// InfiniBand subnets: how a port is addressed within one and across a router, and when it cannot be.
namespace rdmatop::probes {

/// The first half of the GID.
std::uint64_t subnet_prefix_of(const Gid& gid);
/// The LID under which routers forward to the port's switch from other subnets; 0 for none.
std::uint16_t flid_of(const Gid& gid);

struct Destination {
  std::uint16_t lid = 0;
  std::optional<Gid> gid;  ///< Unset where the LID alone is the address.
};

/// On any link layer, as NCCL addresses it.
Destination destination_of(const PortInfo& from, const PortInfo& to);

/// What shows that two InfiniBand ports are in different subnets with no FLID between them. Subnets that share a prefix
/// and a subnet manager's LID are not told apart.
std::optional<std::string> why_separate_subnets(const PortInfo& a, const PortInfo& b);

}  // namespace rdmatop::probes
