#pragma once

#include <string>
#include <vector>

#include "diagnosis/mesh/schedule.hpp"
#include "diagnosis/nics/ranked_suspects.hpp"

namespace rdmatop::diagnosis {

struct MeshVerdict {
  std::vector<MeshHost> hosts;
  std::vector<PathTest> tests;
  std::size_t rails = 0, rounds = 0;
  std::vector<RankedSuspect> suspects;
  std::vector<std::string> exclude;  ///< The hosts that a job is sure to fail on.
  std::vector<std::string> notes;

  /// "1 suspect among 4 hosts: 9 of 12 path tests passed, on 2 rails in 2 rounds"
  std::string summary() const;
};

/// Plans the rounds, has them run, and finds the smallest thing that explains their failures.
MeshVerdict test_mesh(std::vector<MeshHost> hosts, std::uint32_t flows, const RunRound& run);

}  // namespace rdmatop::diagnosis
