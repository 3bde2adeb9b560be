#include "report/doctor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/doctor_report.hpp"
#include "cli/analysis_options.hpp"
#include "cli/commands.hpp"
#include "cli/link_jobs.hpp"
#include "cli/output.hpp"
#include "cli/past_time.hpp"
#include "cli/routing_job.hpp"
#include "cli/sources.hpp"
#include "cli/tracing.hpp"
#include "cli/version.hpp"
#include "cli/watch.hpp"
#include "os/files.hpp"

namespace rdmatop::cli {
namespace {

constexpr Duration kDoctorWatch = 5s, kDoctorWaitForCables = 4s;
constexpr Duration kUnwrittenHistory = 5s;

struct DoctorOptions {
  std::optional<Duration> window;
  std::optional<PastTime> since, until;
  std::optional<std::string> history;
  std::vector<FindingId> fail_on;
  unsigned qp_budget = kDoctorQpBudget;
  bool list_thresholds = false, markdown = false;
  analysis::AnalyzerOptions analysis;
  RoutingOptions routing;
  LinkOptions links;
  TraceFlags trace;
};

Result<analysis::Review> watch_now(const CommonOptions& common, const DoctorOptions& options) {
  collector::SamplerJobs jobs = basic_jobs();
  add_routing_job(options.routing, jobs);
  TRY(add_link_jobs(common, options.links, options.routing.tool, jobs));
  TRY(add_tracer(common, options.trace, jobs));
  if (jobs.trace_error) print_error(*jobs.trace_error);
  Watch watch{options.analysis, options.qp_budget, kDoctorWaitForCables};
  watch.analysis.window = options.window.value_or(kDoctorWatch);
  return watch_host(common, watch, std::move(jobs));
}

/// In the service's history a duration counts back from now; with --replay, which may be of another day, from the end.
Result<analysis::Review> read_past(CommonOptions common, const DoctorOptions& options) {
  if (common.replay && options.history)
    return Error{"--replay and --history both name what to read", "give one of them"};
  const auto now = common.replay ? std::nullopt : std::optional(wall_now());
  const collector::TimeRange range = TRY(range_of(options.since, options.until, now));
  if (!common.replay) {
    common.replay = options.history.value_or(kServiceHistory);
    if (!path_exists(*common.replay)) {
      return Error{
          fmt::format("there is no history at {}", *common.replay),
          "'rdmatop serve --history DIR' keeps one; plain 'rdmatop doctor' shows the kernel log and old counts"};
    }
  }
  const auto recording = TRY(open_replay(common, range));
  analysis::AnalyzerOptions settings = options.analysis;
  settings.window = options.window.value_or(settings.window);
  settings.hysteresis = false;
  analysis::Review review = TRY(analysis::look_back(*recording, settings));
  // Up to the last moments, a service that runs has not written its samples yet.
  const WallTime written = wall_now() - kUnwrittenHistory;
  const auto to = range.to || !options.since ? range.to : now;
  analysis::add_gaps_at_ends(review, range.from, to ? std::optional(std::min(*to, written)) : to);
  for (const std::string& warning : review.warnings) note(warning);
  if (review.episodes.empty()) TRY(require_devices(*review.latest->snapshot));
  return review;
}

Result<Outcome> run_doctor(const CommonOptions& common, const DoctorOptions& options) {
  if (options.list_thresholds) {
    const Thresholds& thresholds = options.analysis.thresholds;
    TRY(print(common.json ? report::thresholds_json(thresholds) : report::thresholds_text(thresholds, stdout_style())));
    return Outcome::Fine;
  }
  if (common.json && options.markdown) return Error{"--json and --markdown exclude each other", "give one of them"};
  const bool recorded = common.replay || options.since || options.until || options.history;
  if (recorded) TRY(refuse_routing_options(options.routing));
  if (recorded) TRY(refuse_link_options(options.links));
  if (recorded) TRY(refuse_trace_options(options.trace));
  analysis::Review review = TRY(recorded ? read_past(common, options) : watch_now(common, options));
  const analysis::DoctorReport doctor = analysis::make_doctor_report(std::move(review), recorded, options.fail_on);
  TRY(print(common.json        ? report::doctor_json(doctor)
            : options.markdown ? report::doctor_markdown(doctor, options.analysis.thresholds, version_line())
                               : report::doctor_text(doctor, stdout_style())));
  return doctor.failed ? Outcome::FaultFound : Outcome::Fine;
}

}  // namespace

Command doctor_command() {
  Command command{
      .name = "doctor",
      .summary = "Watch for a few seconds, or look back, and say what is wrong and what to do next",
      .notes =
          "Examples:\n"
          "  rdmatop doctor\n"
          "  rdmatop doctor --since 30m\n"
          "  rdmatop doctor --since 2026-03-01T02:09:00Z --until 2026-03-01T02:19:00Z --device mlx5_3\n"
          "  rdmatop doctor --fail-on link_down,link_degraded,device_missing --expect-devices 8\n\n"
          "Exits with 1 on a warning or a critical finding. 'rdmatop explain ID' explains a finding.",
      .common = {Common::Json, Common::Device, Common::Exclude, Common::Interval, Common::Replay, Common::SysfsRoot}};
  auto& options = command.runs(run_doctor);
  command.option("--window", "SECONDS", options.window,
                 "How long to watch (default 5). For a recording: the window of each check (default 10)");
  command.option("--since", "TIME", options.since,
                 "Look back in the history or the recording: this far, such as 30m, or to \"2026-03-01 02:09\"");
  command.option("--until", "TIME", options.until, "With --since: where to stop, written in the same ways");
  command.option("--history", "DIR", options.history,
                 fmt::format("Where 'serve --history' records (default {})", kServiceHistory));
  command.option("--fail-on", "IDS", options.fail_on, "Only these findings, separated by commas, set the exit status");
  command.bounded("--qp-budget", options.qp_budget, 0, kMaxQpBudget,
                  "QPs to query per second on each device, to find QPs in the error state (default 1000; 0 for none)");
  add_analysis_options(command, options.analysis);
  command.flag("--list-thresholds", options.list_thresholds, "Print the current thresholds, and exit");
  command.flag("--markdown", options.markdown, "Print a one-page summary for a ticket");
  add_topology_option(command, options.links);
  add_routing_options(command, options.routing);
  add_trace_options(command, options.trace);
  return command;
}

}  // namespace rdmatop::cli
