#include "diagnosis/nics/odd_ones.hpp"

#include "core/text.hpp"

namespace rdmatop::diagnosis {

OddOnes find_odd_ones(const NicPlaces& places, const std::map<std::size_t, std::string>& values) {
  std::map<std::string, std::size_t> counts;
  for (const auto& [nic, value] : values) ++counts[value];
  OddOnes found;
  for (const auto& [value, count] : counts) {
    if (count < found.usual_count || (count == found.usual_count && natural_less(value, found.usual))) continue;
    found.usual = value;
    found.usual_count = count;
  }
  NicList usual;
  for (const auto& [nic, value] : values) (value == found.usual ? usual : found.odd).push_back(nic);
  const std::size_t odd_hosts = hosts_at(places, found.odd).size(), usual_hosts = hosts_at(places, usual).size();
  found.are_few = usual_hosts >= odd_hosts * (odd_hosts == 1 ? 2 : odd_hosts <= 3 ? 3 : 9);
  return found;
}

}  // namespace rdmatop::diagnosis
