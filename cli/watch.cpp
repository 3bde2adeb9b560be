#include "cli/watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/links/link_facts.hpp"
#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "cli/stop_signal.hpp"
#include "core/units.hpp"

namespace rdmatop::cli {
namespace {

constexpr int kSamplesInWatch = 5;
/// It takes four samples to tell steady growth from a burst. On an overloaded host, wait a little longer for them.
constexpr std::size_t kSamplesWanted = 4;
constexpr Duration kWaitForSamples = 3s, kLongestWatch = 24h;

Demand watch_demand(const CommonOptions& common, const Watch& watch) {
  const Duration window = watch.analysis.window;
  return {.interval = common.interval.value_or(std::clamp<Duration>(window / kSamplesInWatch, 100ms, 1s)),
          .every_counter = true,
          .process_limits = true,
          .host_checks = true,
          // So that the second reading ends within the window.
          .cable_period = std::min(window * 11 / 20, kDefaultCablePeriod),
          .qp_listing = watch.qp_budget > 0 ? QpListing::Sweep : QpListing::None,
          .qp_queries_per_second = watch.qp_budget};
}

/// The same sample, with the cables of a later one.
SnapshotPtr with_cables_of(const Snapshot& later, Snapshot sample) {
  for (Device& device : sample.devices) {
    const Device* now = later.find_device(device.name);
    for (Port& port : device.ports) {
      if (const Port* read = now != nullptr ? now->find_port(port.number) : nullptr)
        port.read_cables = read->read_cables;
    }
  }
  return std::make_shared<const Snapshot>(std::move(sample));
}

/// Time stands still for the rules meanwhile, or what happened at the start would leave their window.
Result<analysis::AssessmentPtr> wait_for_cables(Source& source, const Watch& watch, analysis::Analyzer& analyzer,
                                                analysis::AssessmentPtr latest) {
  const MonoTime deadline = mono_now() + watch.wait_for_cables;
  const std::atomic<bool>& stop = catch_stop_signals();
  while (!stop && mono_now() < deadline && !analysis::cables_were_read_twice(*latest)) {
    show_progress("reading the cables");
    const SnapshotPtr snapshot = source.next(100ms);
    if (!snapshot) continue;
    if (watch.on_sample) TRY(watch.on_sample(snapshot));
    latest = analyzer.update(with_cables_of(*snapshot, *latest->snapshot));
  }
  return latest;
}

}  // namespace

Result<analysis::Review> watch_host(const CommonOptions& common, const Watch& watch, collector::SamplerJobs jobs) {
  analysis::AnalyzerOptions settings = watch.analysis;
  settings.hysteresis = false;
  if (settings.window > kLongestWatch)
    return Error{"--window is longer than a day", "'rdmatop serve' watches continuously"};
  if (common.interval && *common.interval > settings.window)
    return Error{"--interval is longer than the window", "raise --window"};
  const Demand demand = watch_demand(common, watch);
  const std::atomic<bool>& stop = catch_stop_signals();
  const auto source = TRY(open_source(common, demand, std::move(jobs)));

  analysis::Analyzer analyzer(settings);
  analysis::LookBack seen;
  std::optional<MonoTime> start;
  std::ptrdiff_t stale_before = 0;
  for (std::size_t samples = 0; !stop;) {
    const SnapshotPtr snapshot = source->next(100ms);
    if (!snapshot) continue;
    TRY(require_threads(*snapshot));
    if (!start && !settings.expected_devices) TRY(require_devices(*snapshot));
    if (!start) start = snapshot->taken_at;
    if (watch.on_sample) TRY(watch.on_sample(snapshot));
    const analysis::AssessmentPtr assessment = analyzer.update(snapshot);
    seen.add(assessment);
    // Half an interval of slack, so that a sample that comes a moment early is the last.
    const Duration left = settings.window - (snapshot->taken_at - *start);
    const bool enough = ++samples >= (common.interval ? 2 : kSamplesWanted) || left < -kWaitForSamples;
    // A device that has just become stale gets one more sample. Otherwise none of its checks would run.
    const auto stale = std::ranges::count(snapshot->devices, true, &Device::stale);
    const bool settled = stale <= std::exchange(stale_before, stale) || left < -kWaitForSamples;
    if (left <= demand.interval / 2 && enough && settled && !(watch.goes_on && watch.goes_on())) {
      const analysis::AssessmentPtr last = TRY(wait_for_cables(*source, watch, analyzer, assessment));
      if (last != assessment) seen.add(last);
      break;
    }
    if (!watch.goes_on)
      show_progress(fmt::format("watching for {} more", format_duration(std::max(left, demand.interval))));
  }
  show_progress("");
  if (stop) return Error{"interrupted before the end of the window"};
  return seen.review();
}

}  // namespace rdmatop::cli
