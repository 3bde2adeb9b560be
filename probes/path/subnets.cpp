#include "probes/path/subnets.hpp"

#include <fmt/format.h>

namespace rdmatop::probes {
namespace {

/// NCCL compares only this part of the prefix, since the FLID before it differs from switch to switch.
std::uint16_t subnet_number_of(const Gid& gid) { return subnet_prefix_of(gid) & 0xffff; }

bool is_routed_by_flid(const PortInfo& from, const PortInfo& to) {
  return from.gid && to.gid && subnet_number_of(from.gid->gid) != subnet_number_of(to.gid->gid) &&
         flid_of(to.gid->gid) != 0;
}

}  // namespace

std::uint64_t subnet_prefix_of(const Gid& gid) {
  std::uint64_t prefix = 0;
  for (std::size_t i = 0; i < sizeof prefix; ++i) prefix = prefix << 8 | gid.bytes[i];
  return prefix;
}

std::uint16_t flid_of(const Gid& gid) { return subnet_prefix_of(gid) >> 16 & 0xffff; }

Destination destination_of(const PortInfo& from, const PortInfo& to) {
  if (!to.gid) return {to.lid};
  if (to.link_layer != LinkLayer::InfiniBand) return {to.lid, to.gid->gid};
  if (!from.gid) return {to.lid};
  if (is_routed_by_flid(from, to)) return {flid_of(to.gid->gid), to.gid->gid};
  const bool same_subnet = subnet_number_of(from.gid->gid) == subnet_number_of(to.gid->gid);
  if (same_subnet && !from.grh_required && !to.grh_required) return {to.lid};
  return {to.lid, to.gid->gid};
}

std::optional<std::string> why_separate_subnets(const PortInfo& a, const PortInfo& b) {
  if (a.link_layer != LinkLayer::InfiniBand || b.link_layer != LinkLayer::InfiniBand || a.problem || b.problem ||
      is_routed_by_flid(a, b)) {
    return std::nullopt;
  }
  if (a.subnet_prefix != 0 && b.subnet_prefix != 0 && a.subnet_prefix != b.subnet_prefix) {
    return fmt::format("their subnet prefixes are {:#x} and {:#x}", a.subnet_prefix, b.subnet_prefix);
  }
  if (a.sm_lid != 0 && b.sm_lid != 0 && a.sm_lid != b.sm_lid) {
    return fmt::format("their subnet managers have LIDs {} and {}", a.sm_lid, b.sm_lid);
  }
  return std::nullopt;
}

}  // namespace rdmatop::probes
