#include "probes/advice.hpp"

#include <algorithm>

#include "catalog/next_steps.hpp"
#include "catalog/symptoms.hpp"

namespace rdmatop::probes {
namespace {

/// RoCE v2's BTH, RETH and ICRC. With these, a ping is as long as an RDMA write of a full MTU.
constexpr std::uint32_t kRoceHeaderBytes = 12 + 16 + 4;

StepValues step_values(const ProbePort& port, const ProbePort& other) {
  return {{"host", port.host},
          {"device", port.device},
          {"port", std::to_string(port.port)},
          {"netdev", port.gid ? port.gid->netdev : ""},
          {"address", port.gid ? port.gid->gid.address() : ""},
          {"lid", std::to_string(port.lid)},
          {"ping_bytes", std::to_string(std::min(port.mtu, other.mtu) + kRoceHeaderBytes)}};
}

}  // namespace

std::vector<LikelyCause> causes_of(ProbeFailure failure, const ProbePort& here, const ProbePort& other,
                                   const std::string& why) {
  const StepContext context{Adviser::Probe, step_values(here, other), step_values(other, here), here.link_layer};
  return likely_causes(info_of(failure).causes, context, why, Confidence::Medium);
}

std::vector<std::string> next_commands(ProbeFailure failure, const ProbePort& here, const ProbePort& other) {
  return next_steps(causes_of(failure, here, other, ""));
}

}  // namespace rdmatop::probes
