#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/link_jobs.hpp"
#include "cli/output.hpp"
#include "cli/routing_job.hpp"
#include "cli/sources.hpp"
#include "cli/stop_signal.hpp"
#include "cli/tracing.hpp"
#include "collector/recording/format.hpp"
#include "collector/recording/writer.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "os/files.hpp"

namespace rdmatop::cli {
namespace {

struct RecordOptions {
  std::string file;
  std::optional<Duration> duration;
  std::optional<std::uint64_t> samples;
  bool qps = false;
  unsigned qp_budget = 0;
  RoutingOptions routing;
  LinkOptions links;
  TraceFlags trace;
};

Demand recording_demand(const RecordOptions& options) {
  const QpListing listing = options.qps ? QpListing::Exact : options.qp_budget > 0 ? QpListing::Sweep : QpListing::None;
  constexpr unsigned kBudgetAfterExactList = 1000;
  return {.process_limits = true,
          .host_checks = true,
          .cable_period = options.links.period.value_or(kDefaultCablePeriod),
          .qp_listing = listing,
          .qp_queries_per_second = options.qps && options.qp_budget == 0 ? kBudgetAfterExactList : options.qp_budget};
}

Result<Outcome> run_record(const CommonOptions& common, const RecordOptions& options) {
  constexpr std::uint64_t kRoomForOneSample = 32 << 20;
  const std::atomic<bool>& stop = catch_stop_signals();
  collector::SamplerJobs jobs = basic_jobs();
  add_routing_job(options.routing, jobs);
  TRY(add_link_jobs(common, options.links, options.routing.tool, jobs));
  TRY(add_tracer(common, options.trace, jobs));
  if (jobs.trace_error) print_error(*jobs.trace_error);
  const std::unique_ptr<Source> source = TRY(open_source(common, recording_demand(options), std::move(jobs)));
  SnapshotPtr snapshot = TRY(last_snapshot(*source));
  TRY(require_devices(*snapshot));
  collector::RecordingWriter writer = TRY(collector::RecordingWriter::create(options.file));

  const MonoTime end = options.duration ? mono_now() + *options.duration : MonoTime::max();
  std::uint64_t samples = 0;
  const auto tally = [&] { return fmt::format("{}, {}", count_of(samples, "sample"), format_bytes(writer.bytes())); };
  Status status;
  for (; snapshot || (!stop && mono_now() < end); snapshot = stop ? nullptr : source->next(100ms)) {
    if (!snapshot) continue;
    status = writer.bytes() + kRoomForOneSample < collector::kLargestRecording
                 ? writer.append(*snapshot)
                 : Error{fmt::format("{} has reached the limit of {}", options.file,
                                     format_bytes(collector::kLargestRecording))};
    if (!status || ++samples == options.samples || mono_now() >= end) break;
    show_progress(fmt::format("recording: {}; Ctrl-C stops", tally()));
  }
  show_progress("");
  if (!status) return status.error().with_hint(fmt::format("what was written before is kept ({})", tally()));
  note(fmt::format("recorded {}; play it with: rdmatop --replay {}", tally(), shell_quote(options.file)));
  return Outcome::Fine;
}

}  // namespace

Command record_command() {
  Command command{.name = "record",
                  .summary = "Write samples to a new file until stopped, for --replay",
                  .notes =
                      "The file is JSON Lines in zstd frames: 'zstdcat FILE | jq' reads it.\n"
                      "Example: rdmatop record --duration 10m incident.jsonl.zst",
                  .common = {Common::Device, Common::Exclude, Common::Interval, Common::SysfsRoot}};
  RecordOptions& options = command.runs(run_record);
  command.argument("FILE", options.file, "The file to create; an existing one is never overwritten");
  command.option("--duration", "DURATION", options.duration, "Stop after this long");
  command.bounded("--samples", options.samples, 1, INT64_MAX, "Stop after this many samples");
  command.flag("--qps", options.qps, "Record every QP: all at the start, then 1000 per second or --qp-budget");
  command.bounded("--qp-budget", options.qp_budget, 0, kMaxQpBudget, "Query N QPs per second on each device");
  add_routing_options(command, options.routing);
  add_link_options(command, options.links);
  add_trace_options(command, options.trace);
  return command;
}

}  // namespace rdmatop::cli
