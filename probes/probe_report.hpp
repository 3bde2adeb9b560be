#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/port.hpp"
#include "core/probe_result.hpp"
#include "os/nccl_config.hpp"

namespace rdmatop {

/// One end of a path, and how it is addressed.
struct ProbePort {
  std::string host;  ///< Empty for this host.
  std::string device;
  int port = 1;
  LinkLayer link_layer = LinkLayer::Unknown;
  std::uint32_t mtu = 0;  ///< 0 where the port could not be queried.
  std::uint16_t lid = 0;
  std::optional<GidEntry> gid;
  std::string why;         ///< Why this address was chosen.
  std::uint64_t rate = 0;  ///< Of the link, in bits a second; 0 where unknown.

  /// "mlx5_0:1", "node17 mlx5_0:1"
  std::string label() const { return (host.empty() ? "" : host + " ") + device + ":" + std::to_string(port); }
};

struct CounterChange {
  std::string port;  ///< A ProbePort's label.
  std::string name;
  std::uint64_t increase = 0;
};

struct ProbedPath {
  ProbePort from, to;
  std::uint32_t mtu = 0;
  std::uint32_t flows = 1;  ///< QPs, each with its own flow label where there are several.
  bool same_rail = true;
  std::vector<ProbeResult> results;
  std::vector<CounterChange> counter_changes;  ///< Of the whole ports, so other traffic is in them.

  bool loopback() const { return from.label() == to.label(); }
  const ProbeResult* first_with(ProbeStatus status) const {
    for (const ProbeResult& result : results) {
      if (result.status == status) return &result;
    }
    return nullptr;
  }
  ProbeStatus status() const {
    if (first_with(ProbeStatus::Fail) != nullptr) return ProbeStatus::Fail;
    return first_with(ProbeStatus::Pass) != nullptr ? ProbeStatus::Pass : ProbeStatus::Unsupported;
  }
};

/// The result of `rdmatop probe`.
struct ProbeReport {
  std::vector<NcclSetting> settings;
  std::vector<ProbedPath> paths;
  std::vector<std::string> skipped;      ///< What was left out, and why.
  std::vector<std::string> conclusions;  ///< What the pattern of failed paths points to.
  bool matrix = false;                   ///< The paths are cells of a table of NICs against NICs.
  bool complete = false;                 ///< Every planned path was probed.
  Duration took{};

  bool failed() const {
    for (const ProbedPath& path : paths) {
      if (path.status() == ProbeStatus::Fail) return true;
    }
    return false;
  }
};

enum class CapacityStop { CgroupLimit, MemlockLimit, MapCountLimit, DeviceLimit, RequestedMax, SafetyMargin, Unknown };
constexpr auto enum_names(CapacityStop) {
  return names("cgroup_limit", "memlock_limit", "map_count_limit", "device_limit", "requested_max", "safety_margin",
               "unknown");
}

/// How many QPs a device could really create.
struct CapacityReport {
  std::string device;
  Transport transport = Transport::Rc;
  std::uint64_t created = 0;
  std::uint64_t max_qp = 0;
  std::optional<std::uint64_t> in_use_before;
  CapacityStop stopped_by = CapacityStop::Unknown;
  std::string detail;
  std::optional<int> errno_value;
  std::vector<std::string> next;
  Duration creating{}, freeing{};
  std::optional<std::uint64_t> memory_bytes_per_qp;       ///< The growth of the process's resident memory.
  std::optional<std::uint64_t> host_memory_bytes_per_qp;  ///< The fall in MemAvailable; too noisy for a few QPs.

  std::optional<double> qps_per_second() const {
    if (created == 0 || creating <= Duration{}) return std::nullopt;
    return static_cast<double>(created) / to_seconds(creating);
  }
};

}  // namespace rdmatop
