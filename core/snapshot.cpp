#include "core/snapshot.hpp"

#include <algorithm>

namespace rdmatop {

const Device* Snapshot::find_device(std::string_view name) const {
  const auto found = std::find_if(devices.begin(), devices.end(), [&](const Device& d) { return d.name == name; });
  return found == devices.end() ? nullptr : &*found;
}

bool Snapshot::has_blindspot(BlindspotKind kind) const {
  return std::any_of(host.blindspots.begin(), host.blindspots.end(),
                     [&](const Blindspot& b) { return b.kind == kind; });
}

}  // namespace rdmatop
