#include "triage/reasoning/nic_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "triage/messages/pattern.hpp"

namespace rdmatop::triage {
namespace {

/// The NICs in NCCL's list, by their driver and link layer: "mlx IB".
std::map<std::string, std::vector<std::string_view>> kinds_of_nic(std::string_view list) {
  static const Pattern entry(R"(\[\d+\]{device:{name:[A-Za-z]+}[\w.+-]*}:[\d:]+/{value:IB|RoCE})");
  std::map<std::string, std::vector<std::string_view>> kinds;
  for (const std::string_view word : words(list)) {
    Fields fields{word};
    if (!entry.match(word, fields.layout)) continue;
    kinds[fmt::format("{} {}", fields[Field::Name], fields[Field::Value])].push_back(fields[Field::Device]);
  }
  return kinds;
}

}  // namespace

std::optional<std::string> sign_of_a_wrong_nic(const Incident& incident) {
  using enum FailureClass;
  const FailureClass failure = incident.failure();
  const bool never_connected =
      failure == QpModifyFailed || (failure == RetryExceeded && incident.evidence().phase != JobPhase::MidRun);
  if (!never_connected) return {};
  const JobEvent& first = incident.first();
  for (const Group& group : incident.logs().groups(Role::Devices)) {
    if (!first.host.empty() && incident.host_map().author_of(group) != first.host) continue;
    const auto kinds = kinds_of_nic(group.facts.value);
    std::size_t most = 0;
    for (const auto& [kind, nics] : kinds) most = std::max(most, nics.size());
    for (const auto& [kind, nics] : kinds) {
      if (!first.device.empty() && std::ranges::count(nics, first.device) == 0) continue;
      // Servers have Intel's Ethernet ports for management, and their driver offers RDMA on each.
      if (nics.size() == most && !kind.starts_with("irdma")) continue;
      return fmt::format("it uses {}, which is {} ({})", nics.front(),
                         nics.size() < most ? "of another kind than most of its NICs" : "seldom set up for RDMA",
                         cited(incident.cite(group)));
    }
  }
  return {};
}

}  // namespace rdmatop::triage
