#include "diagnosis/scores.hpp"

#include <algorithm>

namespace rdmatop::diagnosis {

Score score(std::string_view host, std::string_view device, SuspectReason reason, std::string why, int weight) {
  return {{std::string(host), std::string(device), reason, std::move(why)}, weight};
}

bool is_scored(const Scores& scores, std::string_view host) {
  return std::any_of(scores.begin(), scores.end(), [&](const Score& each) { return each.suspect.host == host; });
}

std::vector<Suspect> rank_suspects(Scores scores) {
  const auto heavier = [](const Score& a, const Score& b) { return a.weight > b.weight; };
  std::stable_sort(scores.begin(), scores.end(), heavier);
  Scores merged;
  for (const Score& each : scores) {
    const auto known =
        std::find_if(merged.begin(), merged.end(), [&](const Score& c) { return c.suspect.host == each.suspect.host; });
    if (known == merged.end()) {
      merged.push_back(each);
      continue;
    }
    known->weight += each.weight;
    known->suspect.why += "; " + each.suspect.why;
    // A process that died takes all its NICs with it.
    if (known->suspect.device.empty() && known->suspect.reason != SuspectReason::DiedFirst) {
      known->suspect.device = each.suspect.device;
      known->device_is_guessed = each.device_is_guessed;
    }
  }
  std::stable_sort(merged.begin(), merged.end(), heavier);
  std::vector<Suspect> suspects;
  suspects.reserve(merged.size());
  for (Score& each : merged) {
    if (each.device_is_guessed) each.suspect.why += "; its NIC is assumed to be the one on which all its peers failed";
    suspects.push_back(std::move(each.suspect));
  }
  return suspects;
}

}  // namespace rdmatop::diagnosis
