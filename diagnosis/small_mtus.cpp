#include "diagnosis/small_mtus.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.hpp"

namespace rdmatop::diagnosis {

std::multimap<std::string, SmallMtu> find_small_mtus(const HostMtus& mtus) {
  std::map<std::string, std::map<std::uint64_t, std::size_t>> hosts_with_mtu;  // By NIC.
  for (const auto& [host, nics] : mtus) {
    for (const auto& [nic, mtu] : nics) ++hosts_with_mtu[nic][mtu];
  }
  std::multimap<std::string, SmallMtu> small;
  for (const auto& [host, nics] : mtus) {
    for (const auto& [nic, mtu] : nics) {
      const auto& [usual, hosts] = *std::ranges::max_element(
          hosts_with_mtu[nic], {}, [](const auto& each) { return std::pair(each.second, each.first); });
      if (mtu >= usual) continue;
      small.emplace(host, SmallMtu{nic, fmt::format("{} had RDMA MTU {}, but {} on {} of the job", nic, mtu, usual,
                                                    count_of(hosts, "other host"))});
    }
  }
  return small;
}

}  // namespace rdmatop::diagnosis
