#include "exporters/prometheus/renderer.hpp"

#include <algorithm>
#include <utility>

#include "exporters/prometheus/probe_metrics.hpp"
#include "exporters/prometheus/sections.hpp"
#include "os/stderr.hpp"

namespace rdmatop::exporters {

MetricsRenderer::MetricsRenderer(MetricsOptions options)
    : options_(std::move(options)), probes_(std::make_unique<ProbeMetrics>()) {}

MetricsRenderer::~MetricsRenderer() = default;

/// The room only shrinks, so that a raw counter does not come and go as owners and findings do.
std::size_t MetricsRenderer::raw_room_per_port(std::size_t ports, std::size_t other_series) {
  if (std::exchange(ports_, ports) != ports) max_other_series_ = 0;
  max_other_series_ = std::max(max_other_series_, other_series);
  const std::size_t budget = options_.series_per_port * ports;
  return budget > max_other_series_ ? (budget - max_other_series_) / ports : 0;
}

void MetricsRenderer::observe_probes(const Snapshot& snapshot) {
  const std::lock_guard lock(probes_mutex_);
  if (snapshot.probes) probes_->observe(*snapshot.probes);
}

std::string MetricsRenderer::render(const analysis::Assessment& assessment,
                                    const std::optional<HistoryStatus>& history) {
  observe_probes(*assessment.snapshot);
  return page_of(assessment, history);
}

std::function<std::string()> MetricsRenderer::render_later(analysis::AssessmentPtr assessment,
                                                           std::optional<HistoryStatus> history) {
  observe_probes(*assessment->snapshot);
  return [this, kept = std::move(assessment), written = std::move(history)] { return page_of(*kept, written); };
}

std::string MetricsRenderer::page_of(const analysis::Assessment& assessment,
                                     const std::optional<HistoryStatus>& history) {
  const Snapshot& snapshot = *assessment.snapshot;
  Families page;
  page.add(Metric::BuildInfo, {options_.version, options_.commit}, 1);
  add_host_metrics(page, assessment);
  if (history) {
    add_source_status(page, history->writer);
    page.add(Metric::HistoryBytes, {}, history->bytes);
    page.add(Metric::HistoryDroppedSamples, {}, history->dropped_samples);
  }
  if (!options_.once) page.add(Metric::LogDroppedLines, {}, dropped_stderr_lines());

  std::set<std::string> named_jobs;
  std::size_t ports = 0;
  for (const analysis::DeviceActivity& activity : assessment.devices) {
    const Device& device = *activity.device;
    const Freshness fresh = Freshness::of(snapshot, device);
    add_device_identity(page, device);
    for (const analysis::PortActivity& port : activity.ports)
      add_port_metrics(page, device, port, fresh, options_.once);
    if (fresh.ports) add_link_metrics(page, activity);
    if (fresh.resources) {
      add_capacity_metrics(page, activity);
      add_owner_metrics(page, device, options_.top, named_jobs);
    }
    ports += activity.ports.size();
  }

  const std::size_t room = raw_room_per_port(ports, page.size());
  for (const analysis::DeviceActivity& activity : assessment.devices) {
    const Freshness fresh = Freshness::of(snapshot, *activity.device);
    add_raw_metrics(page, activity, fresh, room * activity.ports.size());
    add_opt_in_device_metrics(page, *activity.device, snapshot.taken_at);
    if (options_.node_exporter_names) add_node_exporter_metrics(page, *activity.device, fresh);
  }
  std::unique_lock lock(probes_mutex_);
  probes_->add_to(page, snapshot);
  lock.unlock();
  return std::move(page).serialize();
}

}  // namespace rdmatop::exporters
