#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/units.hpp"
#include "diagnosis/mesh/rail_paths.hpp"
#include "diagnosis/nics/shared_switches.hpp"

namespace rdmatop::diagnosis {
namespace {

/// Of naming a NIC whose paths all happened to cross one bad spine.
constexpr double kToleratedChance = 0.01;
constexpr std::size_t kFailuresThatEndARun = 3;

NicFault fault_in_state(PathState state) {
  NicFault fault{.suspect = {.reason = SuspectReason::FailedPaths, .confidence = Confidence::High},
                 .severity = Severity::Critical,
                 .may_be_switch = true};
  if (state == PathState::Dead) {
    fault.suspect.what = "is cut off from its rail";
    fault.suspect.causes = CauseList("no_route link_fault wrong_gid").all();
  } else if (state == PathState::SmallOnly) {
    fault.suspect.what = "passes small packets, but none of its full MTU";
    fault.suspect.causes = CauseList("mtu_mismatch").all();
  } else {
    fault.suspect.what = "is much slower than its rail";
    fault.suspect.causes = CauseList("slow_pcie link_fault fabric_congestion").all();
    fault.suspect.confidence = Confidence::Medium;
    fault.rank = FaultRank::Slow;
    fault.severity = Severity::Warning;
  }
  return fault;
}

/// The groups of NICs that are joined by paths better than `state`, the largest first.
std::vector<NicList> connected_groups(const RailPaths& paths, PathState state) {
  std::map<std::size_t, NicList> neighbours;
  for (const RailPath& path : paths) {
    if (path.state < state) continue;
    for (const auto& [from, to] : {std::pair(path.a, path.b), std::pair(path.b, path.a)}) {
      NicList& reached = neighbours[from];
      if (path.state > state) reached.push_back(to);
    }
  }
  std::vector<NicList> groups;
  std::set<std::size_t> seen;
  for (const auto& [first, ignored] : neighbours) {
    if (!seen.insert(first).second) continue;
    NicList& group = groups.emplace_back(NicList{first});
    for (std::size_t i = 0; i < group.size(); ++i) {
      for (const std::size_t nic : neighbours[group[i]]) {
        if (seen.insert(nic).second) group.push_back(nic);
      }
    }
    std::ranges::sort(group);
  }
  std::ranges::stable_sort(groups, std::greater(), &NicList::size);
  return groups;
}

/// Empty unless all are known to be on one.
std::string sole_switch(const NicPlaces& places, const NicList& nics) {
  const std::string& first = places[nics.front()].switch_name;
  return std::ranges::all_of(nics, [&](std::size_t nic) { return places[nic].switch_name == first; }) ? first : "";
}

class CutOffSearch {
 public:
  CutOffSearch(const NicPlaces& places, RailPaths& paths, PathState state)
      : places_(places), paths_(paths), state_(state), groups_(connected_groups(paths, state)) {
    for (const RailPath& path : paths) {
      if (path.state < state) continue;
      paths_of_[path.a].push_back(&path);
      paths_of_[path.b].push_back(&path);
      if (groups_.empty() || !is_in_main(path.a) || !is_in_main(path.b)) continue;
      ++inside_;
      failed_inside_ += path.state == state ? 1 : 0;
    }
  }

  std::vector<NicFault> run() {
    // Of two groups of one size, neither is the odd one out.
    if (groups_.empty() || (groups_.size() > 1 && groups_[0].size() == groups_[1].size())) return {};
    for (std::size_t i = 1; i < groups_.size(); ++i) judge_group(groups_[i]);
    for (const std::size_t nic : groups_.front()) judge_last_tests(nic);
    std::set<std::size_t> named;
    for (const NicFault& fault : found_) named.insert(fault.nics.begin(), fault.nics.end());
    std::erase_if(paths_, [&](const RailPath& path) { return named.contains(path.a) || named.contains(path.b); });
    return std::move(found_);
  }

 private:
  bool is_in_main(std::size_t nic) const { return std::ranges::binary_search(groups_.front(), nic); }

  /// The first failure is why it is looked at, so it is no evidence.
  bool is_beyond_chance(std::size_t failures, std::size_t failed_elsewhere) const {
    const double share = static_cast<double>(failed_elsewhere) / static_cast<double>(std::max<std::size_t>(inside_, 1));
    return failures > 1 && std::pow(share, failures - 1) * static_cast<double>(paths_of_.size()) < kToleratedChance;
  }

  void add_nic(std::size_t nic, const RailPath& last, std::string why) {
    NicFault& fault = found_.emplace_back(fault_at(places_, nic, fault_in_state(state_)));
    fault.suspect.why = fmt::format("{}, which work with each other: {}", why, last.detail);
    fault.peer = last.a == nic ? last.b : last.a;
    if (!is_in_main(nic)) doubt_if_alone_on_switch(places_, groups_.front(), fault);
  }

  void judge_group(const NicList& group) {
    std::vector<const RailPath*> outward;
    for (const std::size_t nic : group) {
      std::ranges::copy_if(paths_of_[nic], std::back_inserter(outward),
                           [&](const RailPath* path) { return is_in_main(path->a) || is_in_main(path->b); });
    }
    if (!is_beyond_chance(outward.size(), failed_inside_)) return;
    const RailPath& last = *outward.back();
    if (group.size() == 1)
      return add_nic(
          group.front(), last,
          fmt::format("it fails with all {} that it was tested with", count_of(outward.size(), "good host")));
    // Between just two switches, the fault may be at either.
    if (!sole_switch(places_, groups_.front()).empty()) return;
    NicFault fault = fault_in_state(state_);
    if (state_ == PathState::Dead) fault.suspect.causes = CauseList("switch_fault no_route").all();
    if (groups_.front().size() < 3 * group.size()) fault.suspect.confidence = Confidence::Medium;
    const NicGroup together{sole_switch(places_, group), places_[group.front()].device, false, group, group};
    fault = switch_fault(places_, together, fault.suspect.what, fault);
    fault.suspect.why +=
        fmt::format(". They work with each other, but on none of {} to other hosts", count_of(outward.size(), "path"));
    found_.push_back(std::move(fault));
  }

  /// A NIC that fails during the run has passed its first tests.
  void judge_last_tests(std::size_t nic) {
    std::vector<const RailPath*> own;
    std::ranges::copy_if(paths_of_[nic], std::back_inserter(own),
                         [&](const RailPath* path) { return is_in_main(path->a) && is_in_main(path->b); });
    std::ranges::sort(own, std::greater(), &RailPath::last_test);
    const auto passed = std::ranges::find_if(own, [&](const RailPath* path) { return path->state > state_; });
    const auto failures = static_cast<std::size_t>(passed - own.begin());
    if (failures < kFailuresThatEndARun) return;
    const std::size_t all_failures = std::ranges::count(own, state_, &RailPath::state);
    if (is_beyond_chance(failures, failed_inside_ - all_failures))
      add_nic(nic, *own.front(),
              fmt::format("it passed at first, and then failed with {} in a row", count_of(failures, "host")));
  }

  const NicPlaces& places_;
  RailPaths& paths_;
  PathState state_;
  std::vector<NicList> groups_;  ///< The first is the main one.
  std::map<std::size_t, std::vector<const RailPath*>> paths_of_;
  std::size_t inside_ = 0, failed_inside_ = 0;  ///< Paths within the main group.
  std::vector<NicFault> found_;
};

}  // namespace

bool RailPath::touches(const NicList& nics) const {
  return std::ranges::binary_search(nics, a) || std::ranges::binary_search(nics, b);
}

void doubt_if_alone_on_switch(const NicPlaces& places, const NicList& peers, NicFault& fault) {
  const std::string other = sole_switch(places, peers), own = places[fault.nics.front()].switch_name;
  if (other.empty() || own.empty() || own == other) return;
  fault.suspect.confidence = Confidence::Low;
  fault.suspect.why +=
      fmt::format(". But it alone is on {}, so the fault may as well be between that and {}", own, other);
}

std::vector<NicFault> find_cut_off_nics(const NicPlaces& places, RailPaths& paths, PathState state) {
  return CutOffSearch(places, paths, state).run();
}

}  // namespace rdmatop::diagnosis
