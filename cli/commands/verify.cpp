#include <fmt/format.h>

#include <future>

#include "cli/analysis_options.hpp"
#include "cli/commands.hpp"
#include "cli/link_jobs.hpp"
#include "cli/output.hpp"
#include "cli/probe_commands.hpp"
#include "cli/routing_job.hpp"
#include "cli/service_history.hpp"
#include "cli/sources.hpp"
#include "cli/stop_signal.hpp"
#include "cli/verbs_jobs.hpp"
#include "cli/verify_checks.hpp"
#include "cli/watch.hpp"
#include "collector/recording/verified.hpp"
#include "core/units.hpp"
#include "probes/probe.hpp"

namespace rdmatop::cli {
namespace {

struct VerifyOptions {
  std::optional<std::string> peer, token_file, history;
  Duration wait{};
  unsigned rounds = 5;
  bool force = false;
  NcclFlags nccl;
  analysis::AnalyzerOptions analysis;
  RoutingOptions routing;
  LinkOptions links;
};

struct ProbeRounds {
  std::vector<ProbeReport> reports;
  std::optional<Error> error;
  MonoTime ended_at;
};

Status require_no_job(const Snapshot& snapshot) {
  if (snapshot.host.disabled_readers.contains(Reader::Resources))
    return Error{"without the resources reader, a job would go unnoticed", "enable it, or add --force"};
  for (const Device& device : snapshot.devices) {
    for (const Owner& owner : device.owners) {
      // The service's own probes hold a few QPs for a moment.
      if (owner.kind == OwnerKind::Kernel || owner.qps + owner.devx_qps == 0 || owner.process.command == "rdmatop")
        continue;
      return Error{fmt::format("a job is running: {} has {} on {}", owner.label_with_job(),
                               count_of(owner.qps + owner.devx_qps, "QP"), device.name),
                   "verify loads every link, so wait until it has ended; if it is a storage client, add --force"};
    }
  }
  return {};
}

Result<probes::ProbeOptions> gate_probe_options(const CommonOptions& common, const VerifyOptions& options) {
  probes::ProbeOptions probe{.filter = common.filter, .nccl = TRY(options.nccl.read()), .load = true};
  probe.nccl.hca = {};  // Every data port, whichever of them nccl.conf picks.
  probe.stop = StopFlag(catch_stop_signals());
  probe.progress = show_progress;
  if (!options.peer) return probe;
  probe.peer.emplace().address = TRY(probes::parse_address(*options.peer, kDefaultProbePort));
  probe.peer->token = TRY(read_probe_token(options.token_file));
  probe.peer->wait = options.wait;
  return probe;
}

/// The first round checks every transport. The others are for the load.
ProbeRounds run_rounds(probes::ProbeOptions probe, unsigned count) {
  ProbeRounds rounds;
  while (rounds.reports.size() < count && !rounds.error &&
         (rounds.reports.empty() || !rounds.reports.back().failed())) {
    Result<ProbeReport> report = probes::run_probe(probe);
    if (!report) rounds.error = report.error();
    if (report) rounds.reports.push_back(*std::move(report));
    probe.transports = {Transport::Rc};
    // A listener takes a moment to end the session before.
    if (probe.peer) probe.peer->wait = std::max<Duration>(probe.peer->wait, 5s);
  }
  rounds.ended_at = mono_now();
  return rounds;
}

Result<Outcome> run_verify(const CommonOptions& common, const VerifyOptions& options) {
  const WallTime started = wall_now();
  probes::ProbeOptions probe = TRY(gate_probe_options(common, options));
  collector::SamplerJobs jobs = basic_jobs();
  add_routing_job(options.routing, jobs);
  TRY(add_link_jobs(common, options.links, options.routing.tool, jobs));

  std::shared_future<ProbeRounds> rounds;
  MonoTime sampled_at;
  Watch watch{.analysis = options.analysis, .wait_for_cables = 10s};
  watch.analysis.window = 5s;
  watch.analysis.verified_at = started;
  watch.on_sample = [&](const SnapshotPtr& snapshot) -> Status {
    sampled_at = snapshot->taken_at;
    if (rounds.valid()) return {};
    if (!options.force) TRY(require_no_job(*snapshot));
    probe.roles = probes::roles_in(*snapshot);
    rounds = std::async(std::launch::async, run_rounds, probe, options.rounds);
    return {};
  };
  // Until the counters have been read after the load.
  watch.goes_on = [&] {
    return rounds.wait_for(0s) != std::future_status::ready || sampled_at < rounds.get().ended_at + 1s;
  };
  const analysis::Review review = TRY(watch_host(common, watch, std::move(jobs)));
  const ProbeRounds& probed = rounds.get();

  report::VerifyReport verify{review.latest->snapshot->host.name,
                              verify_checks(review, options.analysis, probed.reports)};
  if (probed.error) verify.checks.push_back({"probe", "", report::CheckOutcome::Fail, probed.error->message});
  if (!options.peer)
    verify.checks.push_back(
        {"peer", "", report::CheckOutcome::Skipped, "loopback does not cross the cables; --peer does"});
  // A pass of some devices says nothing about the others.
  const bool of_whole_host = !common.has_flag("--device") && !common.has_flag("--exclude");
  const std::string folder = history_folder(common, options.history);
  const bool passed = verify.failures() == 0;
  const bool records = passed && of_whole_host && !folder.empty();
  const Status written = records ? collector::write_verified_time(folder, started) : Status();
  verify.recorded = records && written;
  TRY(print(common.json ? report::verify_json(verify) : report::verify_text(verify, stdout_style())));
  if (!written) return written.error().with_hint("earlier faults still count; run it as root");
  if (passed && !of_whole_host) note("earlier faults still count, since some devices were left out");
  if (probed.error && options.peer && probes::failure_of(*probed.error)) return *probed.error;
  return passed ? Outcome::Fine : Outcome::FaultFound;
}

}  // namespace

Command verify_command() {
  Command command{
      .name = "verify",
      .summary = "Decide whether an idle host may return to service: expected state, probes, load, and no new errors",
      .notes =
          "Examples:\n"
          "  sudo rdmatop verify\n"
          "  sudo rdmatop verify --peer node17 --token-file probe.token && sudo scontrol update NodeName=node417 "
          "State=RESUME\n\n"
          "The peer must be idle too, and run 'rdmatop probe listen'. After a pass, earlier faults no longer count in\n"
          "'rdmatop doctor'. Exits with 1 if a check fails, and with 2 on a host that has a job.",
      .common = {Common::Json, Common::Device, Common::Exclude, Common::SysfsRoot}};
  VerifyOptions& options = command.runs(run_verify);
  command.option("--peer", "HOST[:PORT]", options.peer,
                 "Probe and load each rail to the listener there, not in loopback");
  command.option("--token-file", "FILE", options.token_file, kTokenFileHelp);
  command.option("--wait", "DURATION", options.wait, "Wait this long for the listener to come up");
  command.bounded("--rounds", options.rounds, 1, 3600, "Seconds of load on each port (default 5)");
  command.flag("--force", options.force, "Go on although a process has QPs");
  options.nccl.add_class_options(command);
  add_history_option(command, options.history);
  add_analysis_options(command, options.analysis);
  add_routing_options(command, options.routing);
  return command;
}

}  // namespace rdmatop::cli
