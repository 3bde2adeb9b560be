#include "diagnosis/scores.hpp"

#include <algorithm>

namespace rdmatop::diagnosis {

Charge charge(std::string_view host, std::string_view device, Grounds grounds, std::string why, int weight) {
  return {{std::string(host), std::string(device), grounds, std::move(why)}, weight};
}

bool is_charged(const Charges& charges, std::string_view host) {
  return std::any_of(charges.begin(), charges.end(), [&](const Charge& each) { return each.suspect.host == host; });
}

std::vector<Suspect> rank_suspects(Charges charges) {
  const auto heavier = [](const Charge& a, const Charge& b) { return a.weight > b.weight; };
  std::stable_sort(charges.begin(), charges.end(), heavier);
  Charges merged;
  for (const Charge& each : charges) {
    const auto known = std::find_if(merged.begin(), merged.end(),
                                    [&](const Charge& c) { return c.suspect.host == each.suspect.host; });
    if (known == merged.end()) {
      merged.push_back(each);
      continue;
    }
    known->weight += each.weight;
    known->suspect.why += "; " + each.suspect.why;
    // A process that died takes all its NICs with it.
    if (known->suspect.device.empty() && known->suspect.grounds != Grounds::DiedFirst) {
      known->suspect.device = each.suspect.device;
      known->device_is_guessed = each.device_is_guessed;
    }
  }
  std::stable_sort(merged.begin(), merged.end(), heavier);
  std::vector<Suspect> suspects;
  suspects.reserve(merged.size());
  for (Charge& each : merged) {
    if (each.device_is_guessed) each.suspect.why += "; its NIC is taken to be on the rail that all its peers failed on";
    suspects.push_back(std::move(each.suspect));
  }
  return suspects;
}

}  // namespace rdmatop::diagnosis
