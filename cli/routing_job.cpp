#include "cli/routing_job.hpp"

#include "probes/registers/routing.hpp"

namespace rdmatop::cli {

void add_register_tool_option(Command& command, std::optional<std::string>& tool) {
  command.option("--registers-tool", "PATH", tool, "The mlxreg or mstreg to run (default: from PATH)");
}

void add_routing_options(Command& command, RoutingOptions& options) {
  command.flag("--registers", options.enabled, "Also read adaptive routing with mlxreg or mstreg; needs root");
  command.option("--registers-period", "DURATION", options.period, "Time between register reads (default 5m)");
  add_register_tool_option(command, options.tool);
}

Status refuse_routing_options(const RoutingOptions& options) {
  if (!options.wanted()) return {};
  return Error{"--registers acts on this host, not on a recording",
               "leave it out; recorded register values are shown anyway"};
}

void add_routing_job(const RoutingOptions& options, collector::SamplerJobs& jobs) {
  if (!options.wanted()) return;
  if (options.period) jobs.routing_period = *options.period;
  // The tool is looked for each time, so that one installed later is found.
  jobs.read_routing = [path = options.tool](const Device& device) {
    const NicRouting routing = probes::read_routing(probes::RegisterTool(path), probes::nic_of(device));
    return routing.state(wall_now());
  };
}

}  // namespace rdmatop::cli
