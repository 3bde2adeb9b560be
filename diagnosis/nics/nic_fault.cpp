#include "diagnosis/nics/nic_fault.hpp"

namespace rdmatop::diagnosis {

NicFault fault_at(const NicPlaces& places, std::size_t nic, NicFault fault) {
  const NicPlace& place = places[nic];
  fault.nics = {nic};
  fault.suspect.host = place.host;
  fault.suspect.device = place.device;
  if (!place.switch_name.empty())
    fault.suspect.far_end = FarEnd{.name = place.switch_name, .port = place.switch_port}.label();
  return fault;
}

std::vector<std::string> hosts_at(const NicPlaces& places, const NicList& nics) {
  std::vector<std::string> hosts;
  for (const std::size_t nic : nics) {
    if (hosts.empty() || hosts.back() != places[nic].host) hosts.push_back(places[nic].host);
  }
  return hosts;
}

}  // namespace rdmatop::diagnosis
