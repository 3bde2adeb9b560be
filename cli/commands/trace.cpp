#include "report/trace.hpp"

#include "catalog/traced_verbs.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "cli/stop_signal.hpp"
#include "cli/tracing.hpp"

namespace rdmatop::cli {
namespace {

struct TraceArguments {
  std::optional<Duration> duration;
  std::optional<int> pid;
  bool failures = false;
  TraceFlags flags{.enabled = true};

  bool admits(const TraceEvent& event) const {
    if (event.kind == TraceEventKind::EventsLost) return true;
    // What happens to a port happens to every process on it.
    if (pid && event.kind != TraceEventKind::PortEvent && event.pid() != pid) return false;
    return !failures || event.failure || is_fault(event);
  }
};

/// The sampler is there for the devices' addresses and limits, and for the older QPs.
CommonOptions without_other_readers(CommonOptions common) {
  common.disabled.insert(common.disabled.end(), {Reader::Counters, Reader::Netdev, Reader::Debugfs});
  return common;
}

Result<Outcome> run_trace(const CommonOptions& common, const TraceArguments& arguments) {
  const std::atomic<bool>& stop = catch_stop_signals();
  collector::SamplerJobs jobs = basic_jobs();
  using enum collector::QueuedEvents;
  TRY(add_tracer(common, arguments.flags, jobs, arguments.failures ? AllButQpChanges : All));
  if (jobs.trace_error) return *jobs.trace_error;
  const std::shared_ptr<collector::Tracer> tracer = jobs.tracer;
  const std::unique_ptr<Source> source = TRY(open_source(without_other_readers(common), {}, std::move(jobs)));
  const SnapshotPtr first = TRY(last_snapshot(*source));
  TRY(require_devices(*first));
  if (const Status whole = tracer->status(); !whole) print_error(whole.error());

  const auto report =
      common.json ? report::trace_json_report() : report::trace_text_report(stdout_style(), arguments.failures);
  TRY(print(report->begin(*first)));
  const MonoTime end = arguments.duration ? mono_now() + *arguments.duration : MonoTime::max();
  bool fault = false;
  for (bool last = false; !last;) {
    source->next(std::min<Duration>(100ms, end - mono_now()));
    last = stop || mono_now() >= end;
    if (last && !tracer->catch_up()) note("the last events could not be read");
    std::string text;
    for (const TraceEvent& event : tracer->take_events()) {
      if (!arguments.admits(event)) continue;
      fault = fault || is_fault(event);
      text += report->add(event);
    }
    if (!text.empty()) TRY(print(text));
  }
  TRY(print(report->end(wall_now())));
  return fault ? Outcome::FaultFound : Outcome::Fine;
}

}  // namespace

Command trace_command() {
  Command command{.name = "trace",
                  .summary = "Print QPs and their peers, events and refused verbs as they happen; needs root",
                  .notes =
                      "Examples:\n"
                      "  rdmatop trace --failures\n"
                      "  rdmatop trace --pid 4242 --duration 25s --json\n\n"
                      "Exits with 1 if a verb was refused for a proven cause, or an event ended QPs.",
                  .common = {Common::Json, Common::Device, Common::Exclude, Common::SysfsRoot}};
  TraceArguments& arguments = command.runs(run_trace);
  command.option("--duration", "DURATION", arguments.duration, "Stop after this long (default: at Ctrl-C)");
  command.bounded("--pid", arguments.pid, 1, INT32_MAX, "Only this process's events, and those of the ports");
  command.flag("--failures", arguments.failures, "Only verbs that failed, and events that end QPs");
  add_hosts_option(command, arguments.flags);
  return command;
}

}  // namespace rdmatop::cli
