#include "probes/path/roles.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace rdmatop::probes {

PortRoles roles_in(const Snapshot& snapshot) {
  PortRoles roles;
  for (const Device& device : snapshot.devices) {
    for (const Port& port : device.ports) roles[{device.name, port.number}] = port.role;
  }
  return roles;
}

std::string describe_ports(PortRole role, const std::vector<std::string>& labels) {
  constexpr std::size_t kMaxPortsNamed = 4;
  if (labels.size() > kMaxPortsNamed)
    return fmt::format("{} {} ports, such as {}", labels.size(), name_of(role), labels[0]);
  return fmt::format("the {} port{} {}", name_of(role), labels.size() == 1 ? "" : "s", join(labels, ", "));
}

}  // namespace rdmatop::probes
