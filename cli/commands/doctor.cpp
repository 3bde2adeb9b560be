#include "report/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/doctor_report.hpp"
#include "analysis/job_period.hpp"
#include "cli/analysis_options.hpp"
#include "cli/commands.hpp"
#include "cli/link_jobs.hpp"
#include "cli/output.hpp"
#include "cli/past_time.hpp"
#include "cli/routing_job.hpp"
#include "cli/service_history.hpp"
#include "cli/sources.hpp"
#include "cli/tracing.hpp"
#include "cli/version.hpp"
#include "cli/watch.hpp"
#include "core/units.hpp"
#include "os/files.hpp"

namespace rdmatop::cli {
namespace {

constexpr Duration kDoctorWatch = 5s, kDoctorWaitForCables = 4s;
constexpr std::size_t kMaxSamplesInFull = 3600;

struct DoctorOptions {
  std::optional<Duration> window;
  std::optional<PastTime> since, until;
  std::optional<std::string> history, job;
  std::vector<FindingId> fail_on;
  unsigned qp_budget = kDoctorQpBudget;
  bool list_thresholds = false, markdown = false, drain_reason = false;
  analysis::AnalyzerOptions analysis;
  RoutingOptions routing;
  LinkOptions links;
  TraceFlags trace;
};

Result<analysis::DoctorReport> examine_host(const CommonOptions& common, const DoctorOptions& options) {
  collector::SamplerJobs jobs = basic_jobs();
  add_routing_job(options.routing, jobs);
  TRY(add_link_jobs(common, options.links, options.routing.tool, jobs));
  add_recorded_cables(history_folder(common, options.history), jobs);
  TRY(add_tracer(common, options.trace, jobs));
  if (jobs.trace_error) print_error(*jobs.trace_error);
  const PastDayReader past(common, options.history, options.analysis);
  Watch watch{options.analysis, options.qp_budget, kDoctorWaitForCables};
  watch.analysis.window = options.window.value_or(kDoctorWatch);
  watch.analysis.verified_at = past.verified_at();
  analysis::Review review = TRY(watch_host(common, watch, std::move(jobs)));
  return analysis::make_doctor_report(std::move(review), false, options.fail_on, past.finish(),
                                      options.analysis.thresholds);
}

/// What the configuration sets for this host is simply not used.
Status refuse_flags_for_host(const CommonOptions& common) {
  for (const char* flag :
       {"--disable", "--registers", "--registers-period", "--registers-tool", "--topology", "--trace", "--hosts"}) {
    if (common.has_flag(flag)) {
      return Error{fmt::format("{} acts on this host, not on a recording", flag),
                   "leave it out; what was recorded is shown anyway"};
    }
  }
  return {};
}

Result<collector::TimeRange> range_of_job(const CommonOptions& source, const collector::TimeRange& range,
                                          const std::string& job) {
  const auto recording = TRY(open_replay(source, range));
  const auto period = analysis::period_of_job(*recording, job);
  if (period)
    return collector::TimeRange{period->first, std::min(period->second, recording->time_at(recording->size() - 1))};
  return Error{fmt::format("job {} used no RDMA device from {} to {}", job, format_date_time(recording->time_at(0)),
                           format_date_time(recording->time_at(recording->size() - 1))),
               "look further back, as with --since 7d; without --job, the report lists the jobs"};
}

/// In the service's history a duration counts back from now; with --replay, which may be of another day, from the end.
Result<analysis::DoctorReport> examine_past(const CommonOptions& common, const DoctorOptions& options) {
  TRY(refuse_flags_for_host(common));
  if (common.replay && options.history)
    return Error{"--replay and --history both name what to read", "give one of them"};
  const auto now = common.replay ? std::nullopt : std::optional(wall_now());
  const auto length = options.until || options.job ? std::optional(analysis::kPastDay) : std::nullopt;
  collector::TimeRange range = TRY(range_of(options.since, options.until, now, length));
  const CommonOptions source =
      common.replay ? common
                    : CommonOptions{.filter = common.filter, .replay = options.history.value_or(kServiceHistory)};
  if (!common.replay && !path_exists(*source.replay)) {
    return Error{fmt::format("there is no history at {}", *source.replay),
                 "'rdmatop serve --history DIR' keeps one; plain 'rdmatop doctor' shows the kernel log and old counts"};
  }
  if (options.job) range = TRY(range_of_job(source, range, *options.job));
  const auto recording = TRY(open_replay(source, range));
  analysis::AnalyzerOptions settings = options.analysis;
  settings.window = options.window.value_or(settings.window);
  settings.hysteresis = false;
  analysis::Review review = TRY(analysis::look_back(
      *recording, settings,
      recording->size() > kMaxSamplesInFull ? analysis::Analysed::Changes : analysis::Analysed::EverySample));
  const auto to = range.to || !options.since ? range.to : now;
  analysis::add_gaps_at_ends(review, range.from, to ? std::optional(std::min(*to, history_written_until())) : to);
  if (options.job) analysis::keep_only_job(review, *options.job);
  for (const std::string& warning : review.warnings) note(warning);
  if (review.episodes.empty()) TRY(require_devices(*review.latest->snapshot));
  return analysis::make_doctor_report(std::move(review), true, options.fail_on);
}

Result<Outcome> run_doctor(const CommonOptions& common, const DoctorOptions& options) {
  if (options.list_thresholds) {
    const Thresholds& thresholds = options.analysis.thresholds;
    TRY(print(common.json ? report::thresholds_json(thresholds) : report::thresholds_text(thresholds, stdout_style())));
    return Outcome::Fine;
  }
  if (std::ranges::count(std::array{common.json, options.markdown, options.drain_reason}, true) > 1)
    return Error{"--json, --markdown and --drain-reason exclude each other", "give one of them"};
  // --history by itself reads nothing but that history, which may be another host's.
  const bool only_history = common.has_flag("--history") && !common.sysfs_root && !options.drain_reason;
  const bool recorded = common.replay || options.since || options.until || options.job || only_history;
  const analysis::DoctorReport doctor = TRY(recorded ? examine_past(common, options) : examine_host(common, options));
  if (options.drain_reason) {
    const std::string reason = analysis::drain_reason(doctor, options.fail_on);
    if (reason.empty()) return Outcome::Fine;
    TRY(print(reason + "\n"));
    return Outcome::FaultFound;
  }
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
          "  rdmatop doctor --job 4711\n"
          "  rdmatop doctor --drain-reason --expect-devices 8 --expect-rate 400G\n\n"
          "Where the service keeps a history, lost links, firmware faults and refusals of the past day count too.\n"
          "Exits with 1 on a warning or a critical finding. 'rdmatop explain ID' explains a finding.",
      .common = {Common::Json, Common::Device, Common::Exclude, Common::Interval, Common::Replay, Common::SysfsRoot}};
  auto& options = command.runs(run_doctor);
  command.option("--window", "SECONDS", options.window,
                 "How long to watch (default 5). For a recording: the window of each check (default 10)");
  command.option("--since", "TIME", options.since,
                 "Look back in the history or the recording: this far, such as 30m, or to \"2026-03-01 02:09\"");
  command.option("--until", "TIME", options.until, "Look back up to this time, written in the same ways");
  command.option("--job", "ID", options.job, "Look back at the time in which this Slurm job or pod used RDMA here");
  add_history_option(command, options.history);
  command.option("--fail-on", "IDS", options.fail_on, "Only these findings, separated by commas, set the exit status");
  command.bounded("--qp-budget", options.qp_budget, 0, kMaxQpBudget,
                  "QPs to query per second on each device, to find QPs in the error state (default 1000; 0 for none)");
  add_analysis_options(command, options.analysis);
  command.flag("--list-thresholds", options.list_thresholds, "Print the current thresholds, and exit");
  command.flag("--markdown", options.markdown, "Print a one-page summary for a ticket");
  command.flag("--drain-reason", options.drain_reason,
               "Print nothing and exit with 0, or one line that says why to drain this host and exit with 1");
  add_topology_option(command, options.links);
  add_routing_options(command, options.routing);
  add_trace_options(command, options.trace);
  return command;
}

}  // namespace rdmatop::cli
