#pragma once

#include <string>
#include <vector>

#include "core/mesh.hpp"
#include "diagnosis/nics/nic_fault.hpp"

namespace rdmatop::diagnosis {

/// From the worst to the best.
enum class PathState { Dead, SmallOnly, Slow, Works };

/// All the tests between two NICs.
struct RailPath {
  std::size_t a = 0, b = 0;            ///< Positions in NicPlaces.
  PathState state = PathState::Works;  ///< By the last test.
  std::size_t last_test = 0;           ///< Orders the paths in time.
  std::string detail;                  ///< Of the last failure.
  std::uint64_t flows = 0, dead_flows = 0, small_only_flows = 0, sent = 0, lost = 0;
  std::uint32_t tests = 0, failed_tests = 0;

  bool touches(const NicList& nics) const;
  bool is_faulty() const { return failed_tests > 0; }
};
using RailPaths = std::vector<RailPath>;

/// The NICs, and the groups of NICs, that reach the rest of their rail only in `state`. Takes their paths out.
std::vector<NicFault> find_cut_off_nics(const NicPlaces& places, RailPaths& paths, PathState state);

/// The NICs and switches whose paths lose far more than the others of their rail. Takes their paths out.
std::vector<NicFault> find_lossy_places(const NicPlaces& places, const NicList& rail, RailPaths& paths);

/// A NIC whose peers are all on one other switch cannot be told from the links between the two.
void doubt_if_alone_on_switch(const NicPlaces& places, const NicList& peers, NicFault& fault);

/// What the faults of `paths` look like, as the causes that fit and as a predicate: "loses 2.1% of its datagrams".
struct LossPattern {
  CauseList causes;
  std::string what, why;
  bool by_flow = false;  ///< Some flows fail outright, which points to one of several paths and not to a cable.
};
LossPattern loss_pattern(const std::vector<const RailPath*>& paths);

}  // namespace rdmatop::diagnosis
