#include "core/port.hpp"

namespace rdmatop {

std::optional<std::uint64_t> Port::capacity_bits_per_second() const {
  if (!netdev) return rate_bits_per_second;
  std::uint64_t sum = 0;
  for (const BondMember& member : netdev->bond_members) {
    if (member.up.value_or(false)) sum += member.rate_bits_per_second.value_or(0);
  }
  return sum > 0 ? sum : rate_bits_per_second;
}

std::string port_name(std::string_view device, int port) { return std::string(device) + ':' + std::to_string(port); }

}  // namespace rdmatop
