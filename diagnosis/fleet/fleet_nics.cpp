#include "diagnosis/fleet/fleet_nics.hpp"

namespace rdmatop::diagnosis {

FleetNics::FleetNics(const Fleet& whole) : fleet(whole) {
  constexpr std::string_view kSlurm = "slurm:";
  for (const FleetHost& host : fleet.hosts) {
    const bool has_one_slurm_job = host.jobs.size() == 1 && host.jobs.begin()->starts_with(kSlurm);
    for (const FleetPort& port : host.ports) {
      if (port.role == PortRole::Data) data.push_back(places.size());
      places.push_back(
          {.host = host.name,
           .device = port.device,
           .port = port.port,
           .link_layer = port.link_layer,
           .switch_name = port.switch_name,
           .switch_port = port.switch_port,
           .slurm_job = has_one_slurm_job && port.holds_qps ? host.jobs.begin()->substr(kSlurm.size()) : ""});
      ports.push_back(&port);
      hosts.push_back(&host);
    }
  }
}

}  // namespace rdmatop::diagnosis
