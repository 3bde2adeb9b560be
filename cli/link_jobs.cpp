#include "cli/link_jobs.hpp"

#include <unistd.h>

#include "collector/links/topology.hpp"
#include "probes/links/far_end_query.hpp"
#include "probes/links/link_registers.hpp"

namespace rdmatop::cli {

void add_topology_option(Command& command, LinkOptions& options) {
  command.option("--topology", "FILE", options.topology,
                 "Saved output of 'ibnetdiscover -p', for InfiniBand ports whose switch cannot be asked");
}

void add_link_options(Command& command, LinkOptions& options) {
  add_topology_option(command, options);
  command.option("--links-period", "DURATION", options.period,
                 "Time between readings of each cable and module (default 5m); --disable links turns them off");
}

Status refuse_link_options(const LinkOptions& options) {
  if (!options.topology && !options.period) return {};
  return Error{"--topology and --links-period act on this host, not on a recording",
               "leave them out; recorded cables are shown anyway"};
}

Status add_link_jobs(const CommonOptions& common, const LinkOptions& options, const std::optional<std::string>& tool,
                     collector::SamplerJobs& jobs) {
  if (common.replay) return refuse_link_options(options);
  if (options.topology)
    jobs.topology = std::make_shared<const collector::Topology>(TRY(collector::read_topology(*options.topology)));
  jobs.query_far_end = probes::query_far_end;
  jobs.registers_of_any_tree = tool.has_value();
  jobs.read_link_registers = [tool](const std::string& pci, const std::set<CablePart>& parts, Cable& cable) {
    // The tool is looked for each time, so that one installed later is found.
    const probes::RegisterTool registers(tool);
    const auto read = [&](const probes::RawRegister& wanted) -> Result<std::vector<std::uint32_t>> {
      if (!tool && ::geteuid() != 0) return Error{"the NIC's registers need root"};
      return registers.read_raw(pci, wanted);
    };
    probes::read_link_registers(read, parts, cable);
  };
  return {};
}

}  // namespace rdmatop::cli
