#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/port.hpp"
#include "core/probe_failure.hpp"

/// What `probe mesh` plans and measures.
namespace rdmatop {

/// A flow is one direction between two QPs, with a flow label of its own. So it keeps to one path through the fabric.
inline constexpr std::uint32_t kFlowsAtOnce = 16;
inline constexpr std::uint32_t kSmallDatagramsInFlow = 12, kFullDatagramsInFlow = 4;
inline constexpr std::uint32_t kDatagramsInFlow = kSmallDatagramsInFlow + kFullDatagramsInFlow;

struct MeshNic {
  std::string device;
  int port = 1;
  LinkLayer link_layer = LinkLayer::Unknown;
  std::uint32_t mtu = 0;
  std::uint64_t rate = 0;  ///< 0 where unknown, and on a software device.
  std::uint16_t lid = 0;
  std::optional<GidEntry> gid;
  std::string switch_name, switch_port;
  bool unused = false;
  std::optional<ProbeFailure> problem;  ///< Why nothing can be sent through it.
  std::string detail;                   ///< Of the problem.
};

struct MeshHost {
  std::string name;
  std::vector<MeshNic> nics;
  std::optional<ProbeFailure> absence;  ///< Why it took no part, or none from some round on.
  std::string detail;                   ///< Of the absence.
};

/// A NIC, by its host's position and its own.
struct MeshEnd {
  std::size_t host = 0, nic = 0;

  auto operator<=>(const MeshEnd&) const = default;
};

struct PathCounts {
  std::uint32_t flows = 0;
  std::uint32_t dead_flows = 0;
  std::uint32_t small_only_flows = 0;  ///< They carried the small datagrams, and none of the MTU.
  std::uint32_t sent = 0, lost = 0;
  std::uint64_t bits_per_second = 0;  ///< 0 unless it was measured.

  static auto fields(auto& c) {
    return std::tie("flows", c.flows, "dead_flows", c.dead_flows, "small_only_flows", c.small_only_flows, "sent",
                    c.sent, "lost", c.lost, "bits_per_second", c.bits_per_second);
  }
};

/// One test of one path. It is planned with its ends and flows, and the rest is its result.
struct PathTest {
  MeshEnd from, to;
  std::uint32_t flows = kFlowsAtOnce;  ///< In each direction.
  PathCounts counts;
  std::optional<ProbeFailure> failure;  ///< Of the whole path. The loss of a part is only in the counts.
  bool at_far_end = false;
  std::string detail;

  bool did_not_pass() const { return failure || counts.lost > 0; }
};

}  // namespace rdmatop
