#pragma once

#include "fleet/fleet_targets.hpp"

namespace rdmatop::fleet {

/// Needs no recording rules. Prometheus works out the rates, and of the fault counters sends only those that rose.
/// `client` is a copy, so that each reading has the whole timeout.
Result<Fleet> read_fleet(PrometheusClient client, const FleetRequest& request);

}  // namespace rdmatop::fleet
