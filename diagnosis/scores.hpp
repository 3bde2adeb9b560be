#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/suspect.hpp"

namespace rdmatop::diagnosis {

/// One reason to suspect one host.
struct Charge {
  Suspect suspect;
  int weight = 0;
  bool device_is_guessed = false;
};

using Charges = std::vector<Charge>;

Charge charge(std::string_view host, std::string_view device, Grounds grounds, std::string why, int weight);
bool is_charged(const Charges& charges, std::string_view host);
/// One Suspect for each host with all its reasons, by the sum of their weights.
std::vector<Suspect> rank_suspects(Charges charges);

}  // namespace rdmatop::diagnosis
