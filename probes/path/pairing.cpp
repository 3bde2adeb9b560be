#include "probes/path/pairing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/text.hpp"

namespace rdmatop::probes {
namespace {

bool has_same_name(const PortInfo& a, const PortInfo& b) { return a.device == b.device && a.port == b.port; }

bool has_same_subnet(const PortInfo& a, const PortInfo& b) {
  return a.gid && b.gid && a.gid->gid.is_ipv4() &&
         std::equal(a.gid->gid.bytes.begin(), a.gid->gid.bytes.end() - 1, b.gid->gid.bytes.begin());
}

bool are_both_up(const PortInfo& a, const PortInfo& b) {
  return a.link_layer == b.link_layer && !a.down() && !b.down();
}

/// From near ports to far ones, by position in their lists.
std::map<std::size_t, std::size_t> match_rails(const std::vector<PortInfo>& near, const std::vector<PortInfo>& far) {
  std::map<std::size_t, std::size_t> rails;
  std::set<std::size_t> taken;
  const auto match = [&](bool (*belong_together)(const PortInfo&, const PortInfo&)) {
    for (std::size_t n = 0; n < near.size(); ++n) {
      for (std::size_t f = 0; f < far.size() && !rails.contains(n); ++f) {
        if (belong_together(near[n], far[f]) && taken.insert(f).second) rails[n] = f;
      }
    }
  };
  for (const auto rule : {has_same_name, has_same_subnet, are_both_up}) match(rule);
  // Probe at least one path, so that the report says why it cannot work.
  if (rails.empty()) match([](const PortInfo&, const PortInfo&) { return true; });
  return rails;
}

bool is_any_up(const std::vector<PortInfo>& ports, const std::string& device = "") {
  return std::any_of(ports.begin(), ports.end(),
                     [&](const PortInfo& port) { return !port.down() && (device.empty() || port.device == device); });
}

void note_skipped(const PortInfo& port, PathPlan& plan) {
  std::string note = port.label() + (port.down() ? " is down" : " has no counterpart at the other end");
  if (std::find(plan.skipped.begin(), plan.skipped.end(), note) == plan.skipped.end())
    plan.skipped.push_back(std::move(note));
}

}  // namespace

PathPlan plan_paths(const std::vector<PortInfo>& near, const std::vector<PortInfo>& far, Pairing pairing, bool named) {
  const std::map<std::size_t, std::size_t> rails = match_rails(near, far);
  std::vector<bool> near_wanted, far_wanted;
  for (const PortInfo& port : near) near_wanted.push_back(!port.down() || !is_any_up(near, named ? port.device : ""));
  for (const PortInfo& port : far) far_wanted.push_back(!port.down() || !is_any_up(far));
  for (const auto& [n, f] : rails) {
    if (near_wanted[n] || far_wanted[f]) near_wanted[n] = far_wanted[f] = true;
  }

  PathPlan plan;
  for (std::size_t n = 0; n < near.size(); ++n) {
    const std::size_t before = plan.pairs.size();
    for (std::size_t f = 0; f < far.size() && near_wanted[n]; ++f) {
      const bool same_rail = rails.contains(n) && rails.at(n) == f;
      // A host often has InfiniBand for the job and Ethernet for storage; it is not a fault that these cannot reach
      // each other.
      const bool can_meet = near[n].link_layer == far[f].link_layer || near[n].problem || far[f].problem;
      if (same_rail || (pairing == Pairing::AllPairs && far_wanted[f] && can_meet)) {
        plan.pairs.push_back({near[n], far[f], same_rail});
      }
    }
    if (plan.pairs.size() == before) note_skipped(near[n], plan);
  }
  // Where the near ports were named, the far end's others are left out on purpose.
  for (const PortInfo& port : far) {
    const bool probed = std::any_of(plan.pairs.begin(), plan.pairs.end(),
                                    [&](const PortPair& pair) { return pair.to.label() == port.label(); });
    if (!probed && (!named || pairing == Pairing::AllPairs)) note_skipped(port, plan);
  }
  return plan;
}

}  // namespace rdmatop::probes
