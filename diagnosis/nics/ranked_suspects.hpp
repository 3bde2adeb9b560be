#pragma once

#include <string>
#include <vector>

#include "catalog/next_steps.hpp"
#include "diagnosis/nics/nic_fault.hpp"

namespace rdmatop::diagnosis {

struct RankedSuspect : Suspect {
  Severity severity = Severity::Warning;
  NicList nics;
  std::vector<LikelyCause> likely;  ///< Its causes, with their commands.
  std::vector<std::string> next;

  /// "node417 mlx5_3 (leaf12 port 7) lost its link"
  std::string headline() const;
};

/// Puts a switch or a host in place of its NICs where they have one fault, and makes one fault of all those of a NIC.
/// The most urgent comes first.
std::vector<NicFault> combine_faults(const NicPlaces& places, const NicList& among, std::vector<NicFault> faults);

/// `known` is for the commands of every suspect, such as the time to look back at.
std::vector<RankedSuspect> advise_on(const NicPlaces& places, const std::vector<NicFault>& faults,
                                     const StepValues& known = {});

/// Each cause once, in the order of the suspects.
std::vector<LikelyCause> causes_of_all(const std::vector<RankedSuspect>& suspects);

}  // namespace rdmatop::diagnosis
