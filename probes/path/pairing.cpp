#include "probes/path/pairing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/text.hpp"
#include "probes/path/subnets.hpp"

namespace rdmatop::probes {
namespace {

bool has_same_name(const PortInfo& a, const PortInfo& b) { return a.device == b.device && a.port == b.port; }

bool has_same_subnet(const PortInfo& a, const PortInfo& b) {
  return a.gid && b.gid && a.gid->gid.is_ipv4() &&
         std::equal(a.gid->gid.bytes.begin(), a.gid->gid.bytes.end() - 1, b.gid->gid.bytes.begin());
}

/// A host often has one fabric for the job and another for storage; it is no fault that they do not reach each other.
/// A device that could not be opened has no known link layer, and may be on any.
bool may_share_fabric(const PortInfo& a, const PortInfo& b) {
  const auto unopened = [](const PortInfo& port) { return port.problem && port.link_layer == LinkLayer::Unknown; };
  return (a.link_layer == b.link_layer || unopened(a) || unopened(b)) && !why_separate_subnets(a, b);
}

bool has_same_name_and_fabric(const PortInfo& a, const PortInfo& b) {
  return has_same_name(a, b) && may_share_fabric(a, b);
}

bool are_both_up(const PortInfo& a, const PortInfo& b) {
  return a.link_layer == b.link_layer && may_share_fabric(a, b) && !a.down() && !b.down() && a.unused == b.unused;
}

/// From near ports to far ones, by position in their lists.
std::map<std::size_t, std::size_t> match_rails(const std::vector<PortInfo>& near, const std::vector<PortInfo>& far,
                                               Pairing pairing) {
  std::map<std::size_t, std::size_t> rails;
  std::set<std::size_t> taken;
  const auto match = [&](bool (*belong_together)(const PortInfo&, const PortInfo&)) {
    for (std::size_t n = 0; n < near.size(); ++n) {
      for (std::size_t f = 0; f < far.size() && !rails.contains(n); ++f) {
        if (belong_together(near[n], far[f]) && taken.insert(f).second) rails[n] = f;
      }
    }
  };
  // A job pairs NICs by position, so a rail whose ends are on different fabrics must fail.
  match(pairing == Pairing::Rails ? has_same_name : has_same_name_and_fabric);
  match(has_same_subnet);
  match(are_both_up);
  // Probe at least one path, so that the report says why it cannot work.
  if (rails.empty()) match([](const PortInfo&, const PortInfo&) { return true; });
  return rails;
}

bool is_any_up(const std::vector<PortInfo>& ports, const std::string& device = "") {
  return std::any_of(ports.begin(), ports.end(),
                     [&](const PortInfo& port) { return !port.down() && (device.empty() || port.device == device); });
}

bool is_wanted(const PortInfo& port, const std::vector<PortInfo>& all, bool named) {
  const auto in_use = [&](const PortInfo& other) { return !other.unused && (port.down() || !other.down()); };
  if (port.unused && std::ranges::any_of(all, in_use)) return false;
  return !port.down() || !is_any_up(all, named && !port.unused ? port.device : "");
}

void note_once(std::string note, PathPlan& plan) {
  if (std::ranges::count(plan.skipped, note) == 0) plan.skipped.push_back(std::move(note));
}

void note_skipped(const std::vector<const PortInfo*>& ports, PathPlan& plan) {
  std::vector<std::string> unused;
  for (const PortInfo* port : ports) {
    if (!port->unused) {
      note_once(port->label() + (port->down() ? " is down" : " has no counterpart at the other end"), plan);
    } else if (std::ranges::count(unused, port->label()) == 0) {
      unused.push_back(port->label());
    }
  }
  if (!unused.empty()) plan.skipped.push_back(describe_ports(PortRole::Unused, unused));
}

void note_separate_fabrics(const PortInfo& a, const PortInfo& b, PathPlan& plan) {
  // In one order, so that both directions give the same note.
  const bool in_order = std::tie(a.subnet_prefix, a.sm_lid) < std::tie(b.subnet_prefix, b.sm_lid);
  const std::optional<std::string> why = in_order ? why_separate_subnets(a, b) : why_separate_subnets(b, a);
  note_once(why ? fmt::format("paths between InfiniBand subnets ({})", *why) : "paths between link layers", plan);
}

}  // namespace

PathPlan plan_paths(const std::vector<PortInfo>& near, const std::vector<PortInfo>& far, Pairing pairing, bool named) {
  const std::map<std::size_t, std::size_t> rails = match_rails(near, far, pairing);
  std::vector<bool> near_wanted, far_wanted;
  for (const PortInfo& port : near) near_wanted.push_back(is_wanted(port, near, named));
  for (const PortInfo& port : far) far_wanted.push_back(is_wanted(port, far, false));
  for (const auto& [n, f] : rails) {
    if (near_wanted[n] || far_wanted[f]) near_wanted[n] = far_wanted[f] = true;
  }

  PathPlan plan;
  std::vector<const PortInfo*> left_out;
  for (std::size_t n = 0; n < near.size(); ++n) {
    const std::size_t before = plan.pairs.size();
    for (std::size_t f = 0; f < far.size() && near_wanted[n]; ++f) {
      const bool same_rail = rails.contains(n) && rails.at(n) == f;
      const bool crossed = pairing == Pairing::AllPairs && far_wanted[f];
      if (same_rail || (crossed && may_share_fabric(near[n], far[f]))) {
        plan.pairs.push_back({near[n], far[f], same_rail});
      } else if (crossed) {
        note_separate_fabrics(near[n], far[f], plan);
      }
    }
    if (plan.pairs.size() == before) left_out.push_back(&near[n]);
  }
  // Where the near ports were named, the far end's others are left out on purpose.
  for (const PortInfo& port : far) {
    const bool probed = std::any_of(plan.pairs.begin(), plan.pairs.end(),
                                    [&](const PortPair& pair) { return pair.to.label() == port.label(); });
    if (!probed && (!named || pairing == Pairing::AllPairs)) left_out.push_back(&port);
  }
  note_skipped(left_out, plan);
  return plan;
}

}  // namespace rdmatop::probes
