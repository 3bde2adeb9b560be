#include "cli/link_jobs.hpp"

#include <unistd.h>

#include "collector/links/topology.hpp"
#include "collector/recording/seek.hpp"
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

void add_recorded_cables(const std::string& history, collector::SamplerJobs& jobs) {
  if (history.empty()) return;
  jobs.recorded_cables = [history](const Device& device, const Port& port) -> std::vector<Cable> {
    const SnapshotPtr last = collector::read_sample_at(history, wall_now()).value_or(nullptr);
    // The host may have been cabled anew since an older one.
    const Device* then = last && wall_now() - last->wall_time < 24h ? last->find_device(device.name) : nullptr;
    const Port* recorded = then != nullptr ? then->find_port(port.number) : nullptr;
    if (recorded == nullptr) return {};
    return {recorded->cables().begin(), recorded->cables().end()};
  };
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
