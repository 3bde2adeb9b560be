#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/units.hpp"
#include "diagnosis/mesh/rail_paths.hpp"
#include "diagnosis/nics/shared_switches.hpp"

namespace rdmatop::diagnosis {
namespace {

// Our choices, checked by simulation.
constexpr std::uint64_t kLeastLostAtOnePlace = 8;
constexpr double kTimesTheLossOfPeers = 5, kTimesTheUsualShare = 4, kNearlyAll = 0.9;

double ratio_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

struct NicTally {
  std::vector<const RailPath*> paths;
  std::uint64_t faulty = 0, sent = 0, lost = 0;

  double faulty_share() const { return ratio_of(faulty, paths.size()); }
};
using NicTallies = std::map<std::size_t, NicTally>;

NicTallies tally_by_nic(const RailPaths& paths) {
  NicTallies tallies;
  for (const RailPath& path : paths) {
    for (const std::size_t nic : {path.a, path.b}) {
      NicTally& tally = tallies[nic];
      tally.paths.push_back(&path);
      tally.faulty += path.is_faulty() ? 1 : 0;
      tally.sent += path.sent;
      tally.lost += path.lost;
    }
  }
  return tallies;
}

/// A bad spine raises the share of every NIC alike.
NicList nics_above_the_usual(const NicTallies& tallies) {
  std::vector<double> shares;
  for (const auto& [nic, tally] : tallies) shares.push_back(tally.faulty_share());
  std::ranges::sort(shares);
  NicList above;
  for (const auto& [nic, tally] : tallies) {
    const double least = std::max(1.0 / 3, kTimesTheUsualShare * shares[shares.size() / 2]);
    if (tally.faulty > 1 && tally.faulty_share() >= least) above.push_back(nic);
  }
  return above;
}

std::optional<NicFault> lossy_nic(const NicPlaces& places, std::size_t nic, const NicTallies& tallies,
                                  std::uint64_t faulty_on_rail) {
  const NicTally& own = tallies.at(nic);
  if (own.faulty < 2 || own.faulty_share() < 0.5 || own.lost < kLeastLostAtOnePlace) return {};
  std::uint64_t others_sent = 0, others_lost = 0;
  NicList peers;
  for (const RailPath* path : own.paths) {
    const NicTally& peer = tallies.at(peers.emplace_back(path->a == nic ? path->b : path->a));
    others_sent += peer.sent - path->sent;
    others_lost += peer.lost - path->lost;
  }
  const double loss_of_peers = ratio_of(others_lost, others_sent);
  if (others_sent == 0 || ratio_of(own.lost, own.sent) < kTimesTheLossOfPeers * loss_of_peers) return {};
  const LossPattern pattern = loss_pattern(own.paths);
  const bool on_nearly_all = own.faulty_share() >= kNearlyAll;
  if (!on_nearly_all && (pattern.by_flow || 2 * own.faulty < faulty_on_rail)) return {};
  const RailPath& last = **std::ranges::find_if(own.paths, &RailPath::is_faulty);
  NicFault fault =
      fault_at(places, nic,
               {.suspect = {.reason = SuspectReason::FailedPaths,
                            .why = fmt::format("{}. Its peers lose {} on their other paths", pattern.why,
                                               format_percent(loss_of_peers)),
                            .what = pattern.what,
                            .confidence = on_nearly_all && own.faulty > 2 && !pattern.by_flow ? Confidence::High
                                                                                              : Confidence::Medium,
                            .causes = (pattern.by_flow ? pattern.causes : CauseList("link_fault fabric_loss")).all()},
                .severity = Severity::Critical,
                .size = ratio_of(own.lost, own.sent),
                .peer = last.a == nic ? last.b : last.a});
  doubt_if_alone_on_switch(places, peers, fault);
  return fault;
}

}  // namespace

LossPattern loss_pattern(const std::vector<const RailPath*>& paths) {
  RailPath sum;
  std::size_t faulty = 0;
  const RailPath* failed = nullptr;
  for (const RailPath* path : paths) {
    for (const auto count :
         {&RailPath::flows, &RailPath::dead_flows, &RailPath::small_only_flows, &RailPath::sent, &RailPath::lost})
      sum.*count += path->*count;
    faulty += path->is_faulty() ? 1 : 0;
    if (path->state < PathState::Slow) failed = path;
  }
  const std::string where = fmt::format("on {} of {}{}", format_count(faulty), count_of(paths.size(), "path"),
                                        failed != nullptr ? "; on one, " + failed->detail : "");
  const auto of_flows = [&](std::uint64_t flows, std::string_view verb) {
    return fmt::format("{} of {} ({}) {}, {}", format_count(flows), count_of(sum.flows, "flow"),
                       format_percent(ratio_of(flows, sum.flows)), verb, where);
  };
  if (sum.dead_flows == sum.flows)
    return {"no_route wrong_gid switch_fault", "carries nothing", "every test failed, " + where, true};
  if (2 * sum.dead_flows * kDatagramsInFlow >= sum.lost)
    return {"fabric_loss no_route", "drops all packets of some flows", of_flows(sum.dead_flows, "carried nothing"),
            true};
  if (2 * sum.small_only_flows * kFullDatagramsInFlow >= sum.lost)
    return {"mtu_mismatch", "drops the large packets of some flows",
            of_flows(sum.small_only_flows, "carried only small packets"), true};
  return {"fabric_loss", "loses packets",
          fmt::format("{} of {} ({}) were lost, {}", format_count(sum.lost), count_of(sum.sent, "datagram"),
                      format_percent(ratio_of(sum.lost, sum.sent)), where)};
}

std::vector<NicFault> find_lossy_places(const NicPlaces& places, const NicList& rail, RailPaths& paths) {
  std::vector<NicFault> found;
  const auto take_out = [&](const NicList& nics) {
    std::erase_if(paths, [&](const RailPath& path) { return path.touches(nics); });
  };
  if (std::ranges::none_of(paths, &RailPath::is_faulty)) return found;
  for (const NicGroup& group : find_shared_switches(places, rail, nics_above_the_usual(tally_by_nic(paths)))) {
    std::vector<const RailPath*> own;
    for (const RailPath& path : paths) {
      if (path.touches(group.all)) own.push_back(&path);
    }
    const LossPattern pattern = loss_pattern(own);
    NicFault& fault =
        found.emplace_back(switch_fault(places, group, "loses packets to its peers",
                                        {.suspect = {.confidence = Confidence::Medium, .causes = pattern.causes.all()},
                                         .rank = FaultRank::SharedPath,
                                         .severity = Severity::Critical}));
    fault.suspect.why += ". " + pattern.why;
    take_out(group.all);
  }
  const NicTallies tallies = tally_by_nic(paths);
  const std::uint64_t faulty = std::ranges::count_if(paths, &RailPath::is_faulty);
  const bool has_bad_switch = !found.empty();
  NicList named;
  for (const auto& [nic, tally] : tallies) {
    const std::optional<NicFault> fault = lossy_nic(places, nic, tallies, faulty);
    if (!fault || (has_bad_switch && fault->suspect.confidence < Confidence::High)) continue;
    found.push_back(*fault);
    named.push_back(nic);
  }
  take_out(named);
  // The rest is most likely on hosts of that switch that lost too little to be counted with it.
  if (has_bad_switch) paths.clear();
  return found;
}

}  // namespace rdmatop::diagnosis
