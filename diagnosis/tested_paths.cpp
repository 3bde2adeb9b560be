#include "diagnosis/tested_paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace rdmatop::diagnosis {
namespace {

using PathList = std::vector<const TestedPath*>;

std::size_t count_failed(const PathList& paths) {
  return std::count_if(paths.begin(), paths.end(), [](const auto* path) { return path->failure.has_value(); });
}

void name_failed_rails(const PathList& rails, std::string_view advice, std::vector<std::string>& conclusions) {
  for (const TestedPath* rail : rails) {
    if (!rail->failure || rail->from == rail->to) continue;
    conclusions.push_back(
        fmt::format("The rail from {} to {} fails while others pass{}.", rail->from, rail->to, advice));
  }
}

void name_failed_ports(const std::vector<TestedPath>& paths, std::vector<std::string>& conclusions) {
  // Loopback never reaches the cable, so it clears no port.
  std::map<std::string, PathList> by_port;
  bool any_passed = false;
  for (const TestedPath& path : paths) {
    if (path.from == path.to) continue;
    any_passed = any_passed || !path.failure;
    by_port[path.from].push_back(&path);
    by_port[path.to].push_back(&path);
  }
  for (const auto& [port, own] : by_port) {
    if (!any_passed || own.size() < 2 || count_failed(own) < own.size()) continue;
    conclusions.push_back(fmt::format(
        "{} fails on all {} of its paths while other NICs pass: suspect that NIC, its cable or its switch port.", port,
        own.size()));
  }
}

bool is_unreachable(const TestedPath* path) {
  return path->failure == ProbeFailure::TotalLoss || path->failure == ProbeFailure::NoRoute;
}

bool tested_nothing(const TestedPath& path) { return path.failure && comes_before_any_traffic(*path.failure); }

/// For each port that reaches another, a number that it shares with all the ports that it is connected to.
std::map<std::string, std::size_t> group_connected_ports(const std::vector<TestedPath>& paths) {
  std::map<std::string, std::size_t> groups;
  for (const TestedPath& path : paths) {
    if (path.failure || path.from == path.to) continue;
    const std::size_t kept = groups.try_emplace(path.from, groups.size()).first->second;
    const std::size_t merged = groups.try_emplace(path.to, groups.size()).first->second;
    for (auto& [port, group] : groups) group = group == merged ? kept : group;
  }
  return groups;
}

void name_isolated_rails(const std::vector<TestedPath>& paths, std::vector<std::string>& conclusions) {
  for (const TestedPath& rail : paths) {
    if (!rail.same_rail || rail.failure || rail.from == rail.to) continue;
    PathList others;
    for (const TestedPath& path : paths) {
      if (!path.same_rail && (path.from == rail.from || path.to == rail.to)) others.push_back(&path);
    }
    if (others.size() < 2 || !std::ranges::all_of(others, is_unreachable)) continue;
    conclusions.push_back(fmt::format(
        "The rail from {} to {} works, but reaches no other rail. Either its switch has lost its uplinks, or "
        "it is a fabric of its own: if so, leave it out with --exclude.",
        rail.from, rail.to));
  }
}

}  // namespace

bool comes_before_any_traffic(ProbeFailure failure) {
  using enum ProbeFailure;
  constexpr ProbeFailure kBeforeAnyTraffic[] = {LocalSourceDropped, NoPermission,     MemlockLimit, CgroupLimit,
                                                MapCountLimit,      AttributeRefused, PeerLost};
  return std::ranges::count(kBeforeAnyTraffic, failure) > 0;
}

std::vector<std::size_t> find_paths_between_fabrics(const std::vector<TestedPath>& paths) {
  const std::map<std::string, std::size_t> groups = group_connected_ports(paths);
  // One rail that reaches no other may be a leaf switch that has lost its uplinks.
  std::set<std::size_t> of_several_rails;
  for (const TestedPath& path : paths) {
    if (!path.failure && !path.same_rail && path.from != path.to) of_several_rails.insert(groups.at(path.from));
  }
  std::vector<std::size_t> between;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const TestedPath& path = paths[i];
    const auto from = groups.find(path.from), to = groups.find(path.to);
    if (!path.infiniband || path.same_rail || !is_unreachable(&path)) continue;
    if (from == groups.end() || to == groups.end() || from->second == to->second) continue;
    if (path.link_rates_differ || (of_several_rails.contains(from->second) && of_several_rails.contains(to->second))) {
      between.push_back(i);
    }
  }
  return between;
}

std::vector<std::string> draw_conclusions(std::vector<TestedPath> paths) {
  std::erase_if(paths, tested_nothing);
  PathList rails, across;
  for (const TestedPath& path : paths) (path.same_rail ? rails : across).push_back(&path);
  std::vector<std::string> conclusions;
  const bool a_rail_passes = count_failed(rails) < rails.size();
  const bool none_across = std::ranges::all_of(across, is_unreachable);
  if (across.empty()) {
    if (a_rail_passes) name_failed_rails(rails, "; --all-pairs tells which end is at fault", conclusions);
  } else if (none_across && a_rail_passes && rails.front()->from == rails.front()->to) {
    if (count_failed(rails) > 0) return conclusions;
    conclusions.emplace_back(
        "No NIC of this host reaches another. Either the fabric keeps rails apart, or a cable or a switch port is bad: "
        "loopback cannot tell, and --peer can.");
  } else if (none_across && rails.size() > 1 && rails.size() - count_failed(rails) == 1) {
    // Every path across has one end on a rail that fails by itself, and so says nothing about the fabric.
    name_failed_rails(rails, "", conclusions);
  } else if (none_across && a_rail_passes && rails.size() > 1) {
    conclusions.emplace_back(
        "Every path across rails fails, while NICs on the same rail reach each other: the fabric blocks cross-rail "
        "traffic. If that is by design, run NCCL with NCCL_CROSS_NIC=0.");
    name_failed_rails(rails, "", conclusions);
  } else {
    name_failed_ports(paths, conclusions);
    name_isolated_rails(paths, conclusions);
  }
  return conclusions;
}

}  // namespace rdmatop::diagnosis
