#include "diagnosis/nics/shared_switches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/host_list.hpp"
#include "core/units.hpp"

namespace rdmatop::diagnosis {
namespace {

/// Two bad cables can be neighbours by chance.
constexpr std::size_t kNicsBeyondChance = 3;

using NicGroups = std::map<std::string_view, NicGroup>;

NicGroups groups_by(std::string NicPlace::* key, const NicPlaces& places, const NicList& among,
                    const std::set<std::size_t>& affected) {
  NicGroups groups;
  for (const std::size_t nic : among) {
    NicGroup& group = groups[places[nic].*key];
    group.all.push_back(nic);
    if (affected.contains(nic)) group.affected.push_back(nic);
  }
  groups.erase("");
  for (auto& [name, group] : groups) {
    const auto is_on_first_rail = [&, &nics = group.affected](std::size_t nic) {
      return places[nic].device == places[nics.front()].device;
    };
    if (!group.affected.empty() && std::ranges::all_of(group.affected, is_on_first_rail))
      group.device = places[group.affected.front()].device;
  }
  return groups;
}

bool is_half_affected(const NicGroup& group) { return 2 * group.affected.size() >= group.all.size(); }

bool has_failed_switch(const NicPlaces& places, const NicGroup& group) {
  return is_half_affected(group) && hosts_at(places, group.affected).size() > 1 &&
         (group.affected.size() >= kNicsBeyondChance || group.affected.size() == group.all.size());
}

bool has_failed_rail(const NicPlaces& places, const NicGroup& rail, const std::set<std::size_t>& affected) {
  if (!is_half_affected(rail) || hosts_at(places, rail.affected).size() < kNicsBeyondChance) return false;
  // One switch can have half of a small rail, or all of it.
  return std::ranges::none_of(groups_by(&NicPlace::switch_name, places, rail.all, affected), [&](const auto& entry) {
    const NicGroup& one = entry.second;
    const std::size_t elsewhere = rail.affected.size() - one.affected.size();
    return has_failed_switch(places, one) && (elsewhere == 0 || 2 * elsewhere < rail.all.size() - one.all.size());
  });
}

/// Hosts that follow each other on a rail, with at most one between them that is not affected.
std::vector<NicGroup> neighbouring_nics(const NicGroup& rail) {
  std::vector<NicGroup> runs;
  auto last = rail.all.begin();
  for (const std::size_t nic : rail.affected) {
    const auto here = std::lower_bound(last, rail.all.end(), nic);
    if (runs.empty() || here - last > 2) {
      runs.push_back({.device = rail.device, .all = {nic}});
    } else {
      runs.back().all.insert(runs.back().all.end(), last + 1, here + 1);
    }
    runs.back().affected.push_back(nic);
    last = here;
  }
  std::erase_if(runs, [](const NicGroup& run) { return run.affected.size() < kNicsBeyondChance; });
  return runs;
}

/// Bad cables are spread over all rails.
bool has_far_more_than_other_rails(const NicGroup& rail, const NicGroups& rails) {
  std::size_t nics = 0, affected = 0;
  for (const auto& [device, other] : rails) {
    if (&other == &rail) continue;
    nics += other.all.size();
    affected += other.affected.size();
  }
  return nics >= rail.all.size() && rail.affected.size() >= 2 * kNicsBeyondChance &&
         rail.affected.size() * nics >= 8 * affected * rail.all.size();
}

/// Where all of a host's NICs are on one switch, each rail gives the same hosts.
void merge_groups_of_same_hosts(const NicPlaces& places, std::vector<NicGroup>& groups) {
  std::vector<NicGroup> merged;
  for (NicGroup& group : groups) {
    const auto same = std::ranges::find_if(merged, [&](const NicGroup& other) {
      return other.switch_name.empty() && group.switch_name.empty() && other.whole_rail == group.whole_rail &&
             hosts_at(places, other.affected) == hosts_at(places, group.affected);
    });
    if (same == merged.end()) {
      merged.push_back(std::move(group));
      continue;
    }
    same->device.clear();
    for (const auto list : {&NicGroup::affected, &NicGroup::all}) {
      ((*same).*list).insert(((*same).*list).end(), (group.*list).begin(), (group.*list).end());
      std::ranges::sort((*same).*list);
    }
  }
  groups = std::move(merged);
}

}  // namespace

std::vector<NicGroup> find_shared_switches(const NicPlaces& places, const NicList& among, const NicList& affected) {
  std::set<std::size_t> left(affected.begin(), affected.end());
  std::vector<NicGroup> found;
  const auto take = [&](NicGroup group) {
    for (const std::size_t nic : group.affected) left.erase(nic);
    found.push_back(std::move(group));
  };
  for (auto& [device, rail] : groups_by(&NicPlace::device, places, among, left)) {
    rail.whole_rail = true;
    if (has_failed_rail(places, rail, left)) take(rail);
  }
  for (auto& [name, group] : groups_by(&NicPlace::switch_name, places, among, left)) {
    group.switch_name = name;
    if (has_failed_switch(places, group)) take(group);
  }
  std::erase_if(left, [&](std::size_t nic) { return !places[nic].switch_name.empty(); });
  const NicGroups rails = groups_by(&NicPlace::device, places, among, left);
  for (const auto& [device, rail] : rails) {
    const std::vector<NicGroup> runs = neighbouring_nics(rail);
    for (const NicGroup& run : runs) take(run);
    if (runs.empty() && has_far_more_than_other_rails(rail, rails))
      take({.device = rail.device, .affected = rail.affected, .all = rail.affected});
  }
  merge_groups_of_same_hosts(places, found);
  return found;
}

NicFault switch_fault(const NicPlaces& places, const NicGroup& group, std::string_view each, NicFault fault) {
  Suspect& suspect = fault.suspect;
  suspect.host.clear();
  suspect.far_end.clear();
  suspect.device = group.device;
  suspect.on_switch = hosts_at(places, group.affected);
  suspect.reason = group.whole_rail ? SuspectReason::Rail : SuspectReason::Switch;
  const bool is_named = !group.switch_name.empty();
  suspect.switch_name = is_named               ? group.switch_name
                        : group.device.empty() ? (group.whole_rail ? "the fabric" : "a switch")
                        : group.whole_rail     ? fmt::format("the {} rail", group.device)
                                               : fmt::format("a switch of the {} rail", group.device);
  suspect.what = fmt::format("is common to {}, each of which {}", count_of(group.affected.size(), "NIC"), each);
  const std::string hosts = fmt::format("{:.200}", compress_host_list(suspect.on_switch));
  suspect.why = is_named || group.whole_rail
                    ? fmt::format("they are {} of the {} compared on it, in {}", format_count(group.affected.size()),
                                  count_of(group.all.size(), "NIC"), hosts)
                    : fmt::format(
                          "they are in {}: too many in one place to be separate faults. Their switch is "
                          "not known by name",
                          hosts);
  const bool is_sure =
      is_named && group.affected.size() >= kNicsBeyondChance && 4 * group.affected.size() >= 3 * group.all.size();
  suspect.confidence = std::min(suspect.confidence, is_sure ? Confidence::High : Confidence::Medium);
  fault.nics = group.affected;
  fault.size = static_cast<double>(group.affected.size());
  fault.may_be_switch = false;
  return fault;
}

}  // namespace rdmatop::diagnosis
