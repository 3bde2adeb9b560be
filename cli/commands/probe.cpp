#include "probes/probe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/probe_commands.hpp"
#include "cli/stop_signal.hpp"
#include "cli/verbs_jobs.hpp"
#include "core/units.hpp"
#include "diagnosis/tested_paths.hpp"
#include "probes/endpoint/xrc_receiver.hpp"
#include "report/probe.hpp"

namespace rdmatop::cli {
namespace {

struct ProbeFlags {
  probes::ProbeOptions probe;
  std::vector<std::string> to, peer_devices;
  std::optional<std::string> peer, token_file;
  std::optional<Duration> wait;
  NcclFlags nccl;
  bool verbose = false;
};

Status refuse_probe_conflicts(const ProbeFlags& flags) {
  if (flags.peer && !flags.to.empty()) {
    return Error{"--to names a device of this host, so it cannot be used with --peer",
                 "use --peer-device to name a device of the peer"};
  }
  if (!flags.peer && (!flags.peer_devices.empty() || flags.token_file || flags.wait)) {
    return Error{"--peer-device, --token-file and --wait need --peer", "add --peer HOST, or leave them out"};
  }
  if (flags.probe.timeout < 500ms || flags.probe.timeout > probes::kMaxTimeout) {
    return Error{"--timeout must be from 0.5 to 20 seconds", "see 'rdmatop probe --help'"};
  }
  return {};
}

Result<probes::ProbeOptions> probe_options_from(const CommonOptions& common, const ProbeFlags& flags) {
  TRY(refuse_probe_conflicts(flags));
  probes::ProbeOptions options = flags.probe;
  options.filter = common.filter;
  options.far_devices = flags.peer ? flags.peer_devices : flags.to;
  options.nccl = TRY(flags.nccl.read());
  if (flags.peer) {
    options.peer.emplace().address = TRY(probes::parse_address(*flags.peer, kDefaultProbePort));
    options.peer->token = TRY(read_probe_token(flags.token_file));
    options.peer->wait = flags.wait.value_or(Duration{});
  }
  DeviceFilter local = common.filter;
  if (!local.include.empty()) local.include.insert(local.include.end(), flags.to.begin(), flags.to.end());
  options.roles = probes::roles_in(*take_brief_snapshot(local));
  std::vector<Transport>& transports = options.transports;
  if (transports.empty() && options.all_pairs) transports = {Transport::Rc};
  std::sort(transports.begin(), transports.end());
  transports.erase(std::unique(transports.begin(), transports.end()), transports.end());
  return options;
}

diagnosis::TestedPath as_tested(const ProbedPath& path) {
  const ProbeResult* failed = path.first_with(ProbeStatus::Fail);
  return {.from = path.from.label(),
          .to = path.to.label(),
          .same_rail = path.same_rail,
          .failure = failed != nullptr ? from_name<ProbeFailure>(failed->cause) : std::nullopt,
          .infiniband = path.from.link_layer == LinkLayer::InfiniBand,
          .link_rates_differ = path.from.rate != 0 && path.to.rate != 0 && path.from.rate != path.to.rate};
}

void add_conclusions(ProbeReport& report) {
  if (!report.complete) return;
  std::vector<diagnosis::TestedPath> tested;
  std::vector<std::ptrdiff_t> positions;
  for (const ProbedPath& path : report.paths) {
    if (path.status() == ProbeStatus::Unsupported) continue;
    tested.push_back(as_tested(path));
    positions.push_back(&path - report.paths.data());
  }
  std::vector<std::size_t> between = diagnosis::find_paths_between_fabrics(tested);
  if (!between.empty()) {
    report.conclusions.push_back(
        fmt::format("Left out: {} that carried nothing, such as {} to {}. The NICs form groups that each work, so "
                    "those are taken to be separate InfiniBand fabrics. If they should be one, check the links between "
                    "their switches.",
                    count_of(between.size(), "path"), tested[between.front()].from, tested[between.front()].to));
  }
  std::ranges::reverse(between);
  for (const std::size_t left_out : between) {
    report.paths.erase(report.paths.begin() + positions[left_out]);
    tested.erase(tested.begin() + static_cast<std::ptrdiff_t>(left_out));
  }
  for (std::string& conclusion : diagnosis::draw_conclusions(tested))
    report.conclusions.push_back(std::move(conclusion));
}

Result<Outcome> run_probe_command(const CommonOptions& common, const ProbeFlags& flags) {
  probes::ProbeOptions options = TRY(probe_options_from(common, flags));
  options.stop = StopFlag(catch_stop_signals());
  options.progress = show_progress;
  Result<ProbeReport> report = probes::run_probe(options);
  show_progress("");
  if (!report) return report.error();
  add_conclusions(*report);
  TRY(print(common.json ? report::probe_json(*report) : report::probe_text(*report, flags.verbose, stdout_style())));
  return report->failed() ? Outcome::FaultFound : Outcome::Fine;
}

Command xrc_receiver_command() {
  return {.name = probes::kXrcReceiverCommand,
          .summary = "A receiving process of the XRC check",
          .action = [](const CommonOptions&) -> Result<Outcome> {
            TRY(probes::run_xrc_receiver());
            return Outcome::Fine;
          },
          .hidden = true};
}

}  // namespace

Command probe_command() {
  Command c{.name = "probe",
            .summary = "Test RC, UC, UD, XRC and SRQ with real traffic, and explain what fails",
            .notes =
                "Without --stress a probe is safe to run next to a job. It exits with 1 if a check fails.\n\n"
                "Examples:\n"
                "  rdmatop probe                                  loopback on every active data port\n"
                "  rdmatop probe --device mlx5_0 --to mlx5_1      between two NICs of this host\n"
                "  rdmatop probe --peer node17 --like-pid 4242    every rail, on the path of a running job\n"
                "  rdmatop probe --peer node17 --all-pairs        every NIC against every NIC\n\n"
                "The peer runs 'rdmatop probe listen ADDR:PORT', with the same RDMATOP_PROBE_TOKEN.",
            .common = {Common::Json, Common::Device, Common::Exclude}};
  ProbeFlags& o = c.runs(run_probe_command);
  c.bounded("--port", o.probe.port, 1, UINT8_MAX, "Only this port of each device");
  c.option("--to", "GLOB", o.to, "Probe against these devices of this host, not in loopback");
  c.option("--peer", "HOST[:PORT]", o.peer, "Probe against the listener there, rail by rail (default port 18520)");
  c.option("--peer-device", "GLOB", o.peer_devices, "Probe against these devices of the peer");
  c.flag("--all-pairs", o.probe.all_pairs, "Every NIC against every NIC; RC only, unless --transport is given");
  c.option("--token-file", "FILE", o.token_file, kTokenFileHelp);
  c.option("--wait", "DURATION", o.wait, "Wait this long for the listener to come up");
  c.option("--transport", "rc|uc|ud|xrc|srq", o.probe.transports, "One or more, with commas (default all)");
  c.flag("--stress", o.probe.stress, "Also cause errors on purpose, test multicast, and load the link for a second");
  o.nccl.add_port_options(c);
  o.nccl.add_class_options(c);
  c.bounded("--flows", o.probe.flows, 1, probes::kMaxQps,
            "Number of QPs, each with its own flow label (default 4 to a peer)");
  c.bounded("--round-trips", o.probe.round_trips, 1, probes::kMaxRoundTrips,
            "Round trips for the latency check (default 200)");
  add_queue_options(c, o.probe.sizes, probes::QueueSizes::kMinDepth);
  c.option("--timeout", "SECONDS", o.probe.timeout, "How long a completion may take (default 5)");
  c.flag("--verbose", o.verbose, "List every check of every path");
  c.subcommands = {probe_listen_command(), probe_mesh_command(), probe_capacity_command(), xrc_receiver_command()};
  return c;
}

}  // namespace rdmatop::cli
