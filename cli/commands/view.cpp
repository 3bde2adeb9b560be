#include "tui/view.hpp"

#include <fmt/format.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "cli/analysis_options.hpp"
#include "cli/commands.hpp"
#include "cli/link_jobs.hpp"
#include "cli/output.hpp"
#include "cli/routing_job.hpp"
#include "cli/sources.hpp"
#include "cli/stop_signal.hpp"
#include "cli/tracing.hpp"
#include "cli/verbs_jobs.hpp"
#include "collector/recording/writer.hpp"
#include "core/units.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "probes/verbs/owners.hpp"
#include "tui/demand.hpp"

namespace rdmatop::cli {
namespace {

struct ViewArguments {
  bool demo = false;
  bool ascii = false;
  unsigned qp_budget = tui::kDefaultSlowSweep;
  ByteSize history_size{tui::FeedOptions().history_bytes};
  analysis::AnalyzerOptions analysis;
  RoutingOptions routing;
  LinkOptions links;
  TraceFlags trace;
};

/// "rdmatop-node417-20260301T021407Z.jsonl.zst", in the current folder and not yet taken.
std::string unused_recording_name(const Snapshot& last) {
  std::string host = last.host.name;
  std::replace_if(host.begin(), host.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '-');
  std::string time = format_iso_time(last.wall_time);
  time.erase(time.find('.'));
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  const std::string stem = fmt::format("rdmatop-{}-{}Z", host, time);
  std::string name = stem + ".jsonl.zst";
  for (int copy = 2; path_exists(name); ++copy) name = fmt::format("{}-{}.jsonl.zst", stem, copy);
  return name;
}

Result<std::string> save_recent(const std::vector<SnapshotPtr>& snapshots) {
  const std::string name = unused_recording_name(*snapshots.back());
  collector::RecordingWriter writer = TRY(collector::RecordingWriter::create(name));
  for (const SnapshotPtr& snapshot : snapshots) TRY(writer.append(*snapshot));
  return name;
}

Result<std::unique_ptr<Source>> open_viewed(const CommonOptions& common, const ViewArguments& arguments) {
  if (arguments.demo) return open_demo(common);
  collector::SamplerJobs jobs = basic_jobs();
  jobs.run_probe = probe_job(common.filter);
  add_routing_job(arguments.routing, jobs);
  TRY(add_link_jobs(common, arguments.links, arguments.routing.tool, jobs));
  TRY(add_tracer(common, arguments.trace, jobs));
  if (jobs.trace_error) print_error(*jobs.trace_error);
  return open_source(common, tui::opening_demand(common.interval.value_or(1s), arguments.qp_budget), std::move(jobs));
}

Result<Outcome> print_once(const CommonOptions& common, const ViewArguments& arguments) {
  collector::SamplerJobs jobs = basic_jobs();
  TRY(add_tracer(common, arguments.trace, jobs));
  const Demand demand{.qp_listing = arguments.trace.enabled ? QpListing::Exact : QpListing::None};
  const std::unique_ptr<Source> source = TRY(arguments.demo ? open_demo(common) : open_source(common, demand, jobs));
  const SnapshotPtr snapshot = TRY(last_snapshot(*source));
  TRY(print_snapshot(common, snapshot, arguments.analysis, arguments.trace.enabled, source->recording() != nullptr));
  return Outcome::Fine;
}

Result<Outcome> run_view(const CommonOptions& common, const ViewArguments& arguments) {
  if (arguments.demo && (common.replay || common.sysfs_root || !common.disabled.empty())) {
    return Error{"--demo replays a recording of its own", "leave out --replay, --sysfs-root and --disable"};
  }
  if (arguments.demo || common.replay) TRY(refuse_routing_options(arguments.routing));
  if (arguments.demo || common.replay) TRY(refuse_link_options(arguments.links));
  if (arguments.demo) TRY(refuse_trace_options(arguments.trace));
  if (common.json || !tui::stdout_is_screen()) return print_once(common, arguments);
  probes::silence_verbs_warnings();  // They would be drawn over the screen.

  hold_notes();
  if (is_logging() && ::tcgetsid(STDERR_FILENO) != -1) {  // This succeeds only for our own terminal.
    set_logging(false);
    note("-v was ignored, because the log would overwrite the view. Send it to a file: rdmatop -v 2>rdmatop.log");
  }
  std::vector<std::string> saved;
  tui::ViewOptions options{
      .style = tui::detect_terminal_style(),
      .interval = common.interval.value_or(1s),
      .slow_sweep = arguments.qp_budget,
      .recording_name = arguments.demo ? "demo, not this host" : std::string(base_name(common.replay.value_or(""))),
      .feed = {arguments.analysis, arguments.history_size.bytes}};
  options.style.unicode = options.style.unicode && !arguments.ascii;
  options.feed.save = [&saved](const std::vector<SnapshotPtr>& snapshots) -> Result<std::string> {
    return saved.emplace_back(TRY(save_recent(snapshots)));
  };

  const std::atomic<bool>& stop = catch_stop_signals();
  const std::unique_ptr<Source> source = TRY(open_viewed(common, arguments));
  SnapshotPtr first;
  if (source->recording() == nullptr) {
    while (!first && !stop) first = source->next(200ms);
    if (!first) return Outcome::Fine;
    TRY(require_devices(*first));
  }
  TRY(tui::run_view(*source, std::move(first), options, stop));
  for (const std::string& name : saved) note("saved a recording; open it with: rdmatop --replay " + name);
  return Outcome::Fine;
}

}  // namespace

Command root_command() {
  Command command{
      .name = "rdmatop",
      .summary = "Find what is wrong with RDMA on this host, where, why, and what to do next",
      .notes = R"(With no command, rdmatop opens the live view: findings, ports, processes, QPs, probes and links.
Press ? there for the keys. If stdout is not a terminal, it prints one snapshot.

Examples:
  rdmatop triage job.log         say why a job failed, and on which host
  rdmatop fleet --prometheus URL find the link, switch or host at fault in a whole fleet
  rdmatop doctor                 watch this host for a few seconds, and report what is wrong
  rdmatop links                  show each port's switch, module, bit errors and PCIe path
  rdmatop probe                  check each transport on each port
  rdmatop                        watch this host
  rdmatop --demo                 replay a recording of traffic, packet loss and a QP leak

Exit status: 0 nothing wrong, 1 a fault was found, 2 could not do what was asked.)",
      .common = {Common::Json, Common::Device, Common::Exclude, Common::Interval, Common::Replay, Common::SysfsRoot}};
  ViewArguments& arguments = command.runs(run_view);
  command.flag("--demo", arguments.demo, "Replay the built-in recording; needs no RDMA device");
  command.flag("--ascii", arguments.ascii, "Draw the view with ASCII characters only");
  command.bounded("--qp-budget", arguments.qp_budget, 0, kMaxQpBudget,
                  fmt::format("QPs to query per second on each device while the QP screen is closed (default {})",
                              tui::kDefaultSlowSweep));
  command.option("--history-size", "SIZE", arguments.history_size,
                 fmt::format("Memory for the samples that the w key saves (default {})",
                             format_bytes(arguments.history_size.bytes)));
  add_analysis_options(command, arguments.analysis);
  add_routing_options(command, arguments.routing);
  add_topology_option(command, arguments.links);
  add_trace_options(command, arguments.trace);
  const auto add_group = [&](const char* heading, std::list<Command> commands) {
    for (Command& each : commands) each.group = heading;
    command.subcommands.splice(command.subcommands.end(), commands);
  };
  add_group("Find the host", {triage_command(), fleet_command(), explain_command()});
  add_group("Look at the host",
            {doctor_command(), links_command(), snapshot_command(), trace_command(), counters_command(), ar_command()});
  add_group("Test, report and return to service", {probe_command(), bundle_command(), verify_command()});
  add_group("Before the next incident",
            {serve_command(), config_command(), record_command(), plan_command(), info_command(), generate_command()});
  return command;
}

}  // namespace rdmatop::cli
