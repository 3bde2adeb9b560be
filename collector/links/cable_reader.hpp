#pragma once

#include <optional>
#include <vector>

#include "collector/device_location.hpp"
#include "collector/links/lldp.hpp"
#include "collector/sampler.hpp"
#include "os/heartbeat.hpp"

namespace rdmatop::collector {

/// Reads cables from every source that applies, for one round over the ports. A source that fails costs only its parts.
class CableReader {
 public:
  CableReader(const SamplerJobs& jobs, Heartbeat& progress) : jobs_(jobs), progress_(progress) {}

  /// `before` is the port's last reading. With `counts_only`, all but the counts is taken from it.
  std::vector<Cable> read(const DeviceLocation& location, const Device& device, const Port& port,
                          std::span<const Cable> before, bool counts_only);

 private:
  struct Target;

  void read_cable(const Target& target, Cable& cable);
  void read_ethtool(const Target& target, Cable& cable);
  void read_registers(const Target& target, Cable& cable);
  void read_lldp(const Target& target, Cable& cable);
  void read_infiniband_far_end(const Target& target, Cable& cable);

  const SamplerJobs& jobs_;
  Heartbeat& progress_;
  std::optional<Result<LldpNeighbours>> neighbours_;  ///< Asked for once in a round.
};

}  // namespace rdmatop::collector
