#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "cli/link_jobs.hpp"
#include "cli/output.hpp"
#include "cli/probe_commands.hpp"
#include "cli/stop_signal.hpp"
#include "cli/verbs_jobs.hpp"
#include "core/units.hpp"
#include "os/environment.hpp"
#include "probes/mesh/leader.hpp"
#include "probes/mesh/path_test.hpp"
#include "report/mesh.hpp"

namespace rdmatop::cli {
namespace {

/// For a leader that is not the first host: by its turn the others have had their time to start.
constexpr Duration kShortestGathering = 3s;
constexpr int kMaxTurnsToLead = 20;

struct MeshFlags {
  probes::AllocationRequest allocation;
  std::optional<std::string> token_file;
  Duration wait = probes::MeshOptions().wait;
  std::uint32_t flows = 0;
  bool bandwidth = false, markdown = false;
  NcclFlags nccl;
  LinkOptions links;
};

Result<std::optional<probes::MeshAllocation>> allocation_from(probes::AllocationRequest request) {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  request.host_name = name.data();
  request.variable = [](const char* name_of_variable) { return std::string(environment(name_of_variable)); };
  return probes::find_allocation(request);
}

Result<probes::MeshOptions> mesh_options(const CommonOptions& common, const MeshFlags& flags,
                                         probes::MeshAllocation allocation) {
  const Result<std::string> token = read_probe_token(flags.token_file);
  if (!token && flags.token_file) return token.error();
  if (!token)
    return token.error().with_hint("make one for the run: RDMATOP_PROBE_TOKEN=$(openssl rand -hex 16) srun ...");
  const probes::PathSettings nccl = TRY(flags.nccl.read());
  collector::SamplerJobs jobs;
  TRY(add_link_jobs(common, flags.links, {}, jobs));
  const SnapshotPtr snapshot = take_brief_snapshot(common.filter, jobs);
  probes::MeshOptions options{.token = *token + '\n' + join(allocation.entries, ","),
                              .endpoint = {.selection = {common.filter, nccl.hca, {}, probes::roles_in(*snapshot)},
                                           .stop = StopFlag(catch_stop_signals())},
                              .checks = {.service = nccl.service, .ece = nccl.ece},
                              .wait = flags.wait,
                              .bandwidth = flags.bandwidth};
  options.allocation = std::move(allocation);
  for (probes::PortInfo& info : probes::list_ports(options.endpoint.selection, nccl.gid)) {
    const Device* device = snapshot->find_device(info.device);
    const Port* port = device != nullptr ? device->find_port(info.port) : nullptr;
    const FarEnd end =
        port != nullptr && port->cables().size() == 1 ? port->cables().front().far_end.value_or(FarEnd()) : FarEnd();
    options.ports.push_back({std::move(info), end.switch_name(), end.port});
  }
  return options;
}

/// A host that reaches no other is more likely cut off itself, and must not blame them.
Status require_another_host(const std::vector<MeshHost>& hosts) {
  const auto is_absent = [](const MeshHost& host) { return host.absence.has_value(); };
  if (std::ssize(hosts) - std::ranges::count_if(hosts, is_absent) > 1) return {};
  const MeshHost& absent = *std::ranges::find_if(hosts, is_absent);
  return Error{fmt::format("no other host answers; {}: {}", absent.name, absent.detail),
               "start it on every host with the same token and hosts, open its TCP port, or raise --wait"};
}

Result<Outcome> lead_mesh(const CommonOptions& common, const MeshFlags& flags, const probes::MeshOptions& options,
                          probes::MeshLeader& leader) {
  const std::vector<MeshHost>& hosts = leader.hosts();
  TRY(require_another_host(hosts));
  if (std::ranges::all_of(hosts, [](const MeshHost& host) { return host.nics.empty(); }))
    return probes::explain_no_port(options.endpoint.selection);
  int round = 0;
  const diagnosis::MeshVerdict verdict =
      diagnosis::test_mesh(hosts, flags.flows, [&](std::vector<PathTest>& tests, std::vector<MeshHost>& all) {
        show_progress(fmt::format("round {}: {}", ++round, count_of(tests.size(), "path")));
        leader.run_round(tests, all);
      });
  show_progress("");
  if (options.endpoint.stop.raised()) return Error{"interrupted before the test was complete"};
  TRY(require_another_host(hosts));
  TRY(print(common.json      ? report::mesh_json(verdict)
            : flags.markdown ? report::mesh_markdown(verdict)
                             : report::mesh_text(verdict, stdout_style())));
  if (!verdict.suspects.empty()) return Outcome::FaultFound;
  if (std::ranges::all_of(verdict.tests, [](const PathTest& test) { return test.failure.has_value(); }))
    return Error{"no path could be tested", "the hosts must reach each other's TCP port, not only the first host's"};
  return Outcome::Fine;
}

Result<Outcome> run_probe_mesh(const CommonOptions& common, const MeshFlags& flags) {
  if (common.json && flags.markdown) return Error{"--json and --markdown exclude each other", "give one of them"};
  if (flags.flows % kFlowsAtOnce != 0) return Error{fmt::format("--flows must be a multiple of {}", kFlowsAtOnce)};
  const std::optional<probes::MeshAllocation> allocation = TRY(allocation_from(flags.allocation));
  if (!allocation) return Outcome::Fine;
  const probes::MeshOptions options = TRY(mesh_options(common, flags, *allocation));
  const MonoTime all_started = mono_now() + options.wait;
  const probes::MeshListener listener = TRY(probes::MeshListener::start(options));
  for (int turn = 0; turn < kMaxTurnsToLead; ++turn) {
    if (TRY(listener.follow())) return Outcome::Fine;
    using enum probes::MeshLeader::Standing;
    probes::MeshLeader leader(options);
    const auto standing = leader.gather(std::max(all_started, mono_now() + std::min(kShortestGathering, options.wait)),
                                        listener.has_had_leader());
    if (standing == TooLate && !listener.has_had_leader())
      return Error{"the test began without this host", "raise --wait"};
    if (standing != Leads) continue;
    Result<Outcome> outcome = lead_mesh(common, flags, options, leader);
    leader.finish();
    return outcome;
  }
  return Error{"the hosts could not agree on one that leads", "each must reach every other's TCP port"};
}

}  // namespace

Command probe_mesh_command() {
  Command c{.name = "mesh",
            .summary = "Test the paths of a whole allocation, and name the hosts to exclude",
            .notes =
                "Start it once on every host. One of them prints the report, and exits with 1 if there is a suspect.\n"
                "Without --bandwidth it is safe to run next to a job.\n\n"
                "Examples:\n"
                "  export RDMATOP_PROBE_TOKEN=$(openssl rand -hex 16)\n"
                "  srun -N 64 --ntasks-per-node=1 rdmatop probe mesh\n"
                "  mpirun -H a,b,c -x RDMATOP_PROBE_TOKEN rdmatop probe mesh --hosts a,b,c",
            .common = {Common::Json, Common::Device, Common::Exclude}};
  MeshFlags& o = c.runs(run_probe_mesh);
  c.option("--hosts", "LIST", o.allocation.hosts, "All the hosts, as in node[01-16],node20 (default: those of srun)");
  c.bounded("--rank", o.allocation.rank, 0, probes::kMaxMeshHosts,
            "This host's position among them, from 0, if its name does not tell");
  c.bounded("--listen-port", o.allocation.port, 1, UINT16_MAX,
            fmt::format("The TCP port of every host (default {})", probes::kDefaultMeshPort));
  c.option("--token-file", "FILE", o.token_file, kTokenFileHelp);
  c.option("--wait", "DURATION", o.wait,
           fmt::format("How long the other hosts have to start (default {:.0f}s)", to_seconds(o.wait)));
  c.bounded("--flows", o.flows, kFlowsAtOnce, probes::kMaxMeshFlows,
            "Flow labels on each path (default: at least 128 from each NIC in all)");
  c.flag("--bandwidth", o.bandwidth, "Also load each path for a second, and name the NICs that are slow");
  o.nccl.add_port_options(c);
  o.nccl.add_class_options(c);
  add_topology_option(c, o.links);
  c.flag("--markdown", o.markdown, "Print Markdown for a ticket");
  return c;
}

}  // namespace rdmatop::cli
