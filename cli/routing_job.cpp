#include "cli/routing_job.hpp"

namespace rdmatop::cli {

void add_routing_options(Command& command, RoutingOptions& options) {
  command.flag("--registers", options.enabled, "Also read adaptive routing with mlxreg or mstreg; needs root");
  command.option("--registers-period", "TIME", options.period, "Time between register reads (default 5m)");
  command.option("--registers-tool", "PATH", options.tool, "The mlxreg or mstreg to run (default: from PATH)");
}

void add_routing_job(const RoutingOptions& options, collector::SamplerJobs& jobs) {
  if (options.period) jobs.routing_period = *options.period;
}

}  // namespace rdmatop::cli
