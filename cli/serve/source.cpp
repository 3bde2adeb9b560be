#include "cli/serve/modes.hpp"
#include "cli/sources.hpp"
#include "cli/verbs_jobs.hpp"

namespace rdmatop::cli {

Demand serve_demand(const CommonOptions& common, const ServeOptions& options) {
  // Errors are read at every second reading, so a fault is named within 20 s.
  constexpr Duration kDefaultQuietInterval = 8s;
  Demand demand{.interval = common.interval.value_or(1s),
                .quiet_interval =
                    common.interval ? options.quiet_interval : options.quiet_interval.value_or(kDefaultQuietInterval),
                .process_limits = true,
                .host_checks = true,
                .cable_period = options.links.period.value_or(kDefaultCablePeriod)};
  demand.qp_queries_per_second = options.qp_budget.value_or(0);
  if (demand.qp_queries_per_second > 0) demand.qp_listing = QpListing::Sweep;
  return demand;
}

Result<std::unique_ptr<Source>> open_serve_source(const CommonOptions& common, const ServeOptions& options) {
  collector::SamplerJobs jobs = basic_jobs();
  add_routing_job(options.routing, jobs);
  TRY(add_link_jobs(common, options.links, options.routing.tool, jobs));
  TRY(add_tracer(common, options.trace, jobs));
  if (options.wants_probes()) {
    ProbePeers peers{.addresses = options.probe_peers};
    if (!peers.addresses.empty()) peers.token = TRY(read_probe_token(options.probe_token_file));
    jobs.run_probe = probe_job(common.filter, std::move(peers));
    jobs.probe_period = options.probe_period.value_or(1min);
  }
  return open_source(common, serve_demand(common, options), std::move(jobs));
}

}  // namespace rdmatop::cli
