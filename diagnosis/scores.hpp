#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/suspect.hpp"

namespace rdmatop::diagnosis {

/// One reason to suspect one host.
struct Score {
  Suspect suspect;
  int weight = 0;
  bool device_is_guessed = false;
};

using Scores = std::vector<Score>;

Score score(std::string_view host, std::string_view device, SuspectReason reason, std::string why, int weight);
bool is_scored(const Scores& scores, std::string_view host);
/// One Suspect for each host with all its reasons, by the sum of their weights.
std::vector<Suspect> rank_suspects(Scores scores);

}  // namespace rdmatop::diagnosis
