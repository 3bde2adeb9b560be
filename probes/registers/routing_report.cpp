#include "probes/registers/routing_report.hpp"

#include <algorithm>

namespace rdmatop {

RoutingState NicRouting::state(WallTime read_at) const {
  RoutingState result{.adaptive_routing = adaptive_routing, .reason = why.message, .read_at = read_at};
  for (const auto& [field, value] : fields) {
    if (value) result.fields[field] = *value;
  }
  return result;
}

std::optional<bool> NicRouting::meets(bool expect_on) const {
  if (!has_register || adaptive_routing == AdaptiveRouting::Unknown) return std::nullopt;
  // Firmware that lacks the field cannot be forcing it on.
  return (adaptive_routing == AdaptiveRouting::On) == expect_on;
}

NicsByValue nics_by_value(const std::vector<NicRouting>& nics, const std::string& field) {
  NicsByValue groups;
  for (const NicRouting& nic : nics) {
    if (const auto found = nic.fields.find(field); found != nic.fields.end()) groups[found->second].push_back(nic.name);
  }
  return groups;
}

bool RoutingChange::has(WriteOutcome outcome) const {
  return std::any_of(nics.begin(), nics.end(), [&](const NicChange& nic) { return nic.outcome == outcome; });
}

}  // namespace rdmatop
