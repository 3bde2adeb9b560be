#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/fleet.hpp"
#include "fleet/prometheus_client.hpp"

namespace rdmatop::fleet {

struct FleetRequest {
  std::optional<WallTime> at;  ///< Otherwise now, or the end of the job.
  Duration window = 5min;
  std::optional<std::string> job;
  std::vector<std::string> hosts;
};

/// The labels job and instance.
using ScrapeTarget = std::pair<std::string, std::string>;
inline ScrapeTarget target_of(const TimeSeries& series) { return {series.label("job"), series.label("instance")}; }

struct FleetTargets {
  Fleet fleet;                                ///< Its hosts have no ports yet.
  std::map<ScrapeTarget, std::size_t> hosts;  ///< Positions in the fleet. An exporter that restarts can move.
};

/// The hosts that are asked about, by their exporters' own names, and how current each one's data is.
Result<FleetTargets> find_targets(PrometheusClient& client, const FleetRequest& request);

}  // namespace rdmatop::fleet
