#include "exporters/prometheus/probe_metrics.hpp"

#include <utility>

#include "exporters/prometheus/sections.hpp"

namespace rdmatop::exporters {
namespace {

/// In seconds. Our choice: from the latency of one switch hop to that of a retransmit timeout.
const prometheus::Histogram::BucketBoundaries kLatencyBuckets = {2e-6,  4e-6,   8e-6, 16e-6, 32e-6,
                                                                 64e-6, 256e-6, 1e-3, 1e-2,  0.1};

}  // namespace

void ProbeMetrics::PathState::take(const ProbeResult& result) {
  if (status != ProbeStatus::Fail && result.status != ProbeStatus::Unsupported) {
    status = result.status;
    failed_check = result.check;
    cause = result.cause;
  }
  if (!result.latency || result.latency->samples.empty()) return;
  if (!latency) latency = std::make_unique<prometheus::Histogram>(kLatencyBuckets);
  for (const Duration sample : result.latency->samples) latency->Observe(to_seconds(sample));
}

void ProbeMetrics::observe(const ProbeRun& run) {
  if (std::exchange(serial_, run.serial) == run.serial) return;
  status_.ok = run.error.empty();
  if (status_.ok) status_.last_success = run.finished_at;

  std::map<Path, PathState> current;
  for (const ProbeResult& result : run.results) {
    const Path path{result.device, std::to_string(result.port),
                    result.peer_host.empty() ? result.peer_device : result.peer_host, result.transport};
    const auto [entry, is_new] = current.try_emplace(path);
    if (is_new) {
      entry->second = std::move(paths_[path]);
      entry->second.status = ProbeStatus::Unsupported;
    }
    entry->second.take(result);
  }
  for (auto& [path, state] : current) {
    if (state.status != ProbeStatus::Unsupported) ++state.runs;
    if (state.status == ProbeStatus::Fail) ++state.failures;
  }
  paths_ = std::move(current);
}

void ProbeMetrics::add_to(Families& page, const Snapshot& snapshot) const {
  if (!serial_) return;
  add_source_status(page, status_);
  for (const auto& [path, state] : paths_) {
    if (snapshot.find_device(path.device) == nullptr) continue;
    const std::string_view transport = name_of(path.transport);
    const LabelValues labels = {path.device, path.port, path.peer, transport};
    if (state.status == ProbeStatus::Unsupported) {
      page.add(Metric::ProbeUnsupported, labels, 1);
      continue;
    }
    page.add(Metric::ProbeSuccess, labels, state.status == ProbeStatus::Pass);
    page.add(Metric::ProbeRuns, labels, state.runs);
    page.add(Metric::ProbeFailures, labels, state.failures);
    if (state.status == ProbeStatus::Fail) {
      page.add(Metric::ProbeFailure, {path.device, path.port, path.peer, transport, state.failed_check, state.cause},
               1);
    }
    if (state.latency)
      page.add_series(spec_of(Metric::ProbeLatency), labels).histogram = state.latency->Collect().histogram;
  }
}

}  // namespace rdmatop::exporters
