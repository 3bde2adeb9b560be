#include "probes/advice.hpp"

#include <algorithm>

#include "catalog/next_steps.hpp"
#include "catalog/symptoms.hpp"
#include "probes/path/local_source.hpp"

namespace rdmatop::probes {
namespace {

StepValues step_values(const ProbePort& port, const ProbePort& other) {
  return {{"host", port.host},
          {"device", port.device},
          {"port", std::to_string(port.port)},
          {"netdev", port.gid ? port.gid->netdev : ""},
          {"address", port.gid ? port.gid->gid.address() : ""},
          {"lid", std::to_string(port.lid)},
          {"ping_bytes", std::to_string(std::min(port.mtu, other.mtu) + kRoceHeaderBytes)}};
}

void add_sysctl_values(const ProbePort& port, StepValues& values) {
  const std::optional<SourceChecks> checks = read_source_checks(port);
  if (!checks) return;
  values["accept_local"] = checks->assignment("accept_local", 1);
  if (checks->strict_rp_filter) values["loose_rp_filter"] = checks->assignment("rp_filter", 2);
  if (checks->answers_for_other_interfaces) values["arp_ignore"] = checks->assignment("arp_ignore", 1);
}

}  // namespace

std::vector<LikelyCause> causes_of(ProbeFailure failure, const ProbePort& here, const ProbePort& other,
                                   const std::string& why) {
  StepContext context{Adviser::Probe, step_values(here, other), step_values(other, here), here.link_layer};
  if (failure == ProbeFailure::LocalSourceDropped) {
    add_sysctl_values(here, context.here);
    add_sysctl_values(other, *context.peer);
  }
  std::vector<LikelyCause> causes = likely_causes(info_of(failure).causes, context, why, Confidence::Medium);
  if (failure == ProbeFailure::DeviceStuck && here.host == other.host) {
    // One thread drives both ends, so either may be the stuck one.
    std::vector<std::string> steps = next_steps("both_doctors", context);
    add_steps(steps, causes.front().next);
    causes.front().next = std::move(steps);
  }
  return causes;
}

std::vector<std::string> next_commands(ProbeFailure failure, const ProbePort& here, const ProbePort& other) {
  return next_steps(causes_of(failure, here, other, ""));
}

}  // namespace rdmatop::probes
