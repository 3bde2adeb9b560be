#pragma once

#include "cli/command.hpp"
#include "fleet/prometheus_client.hpp"

namespace rdmatop::cli {

/// --prometheus, and the options that say how to reach it.
void add_prometheus_options(Command& command, fleet::PrometheusOptions& options, std::string help);
/// Fails if one of the others is given without --prometheus.
Status check_prometheus_options(const fleet::PrometheusOptions& options);

}  // namespace rdmatop::cli
