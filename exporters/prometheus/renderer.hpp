#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "analysis/assessment.hpp"

namespace rdmatop::exporters {

class ProbeMetrics;

struct MetricsOptions {
  std::string version, commit;
  /// How many owners, and how many jobs, have series of their own on each device.
  std::size_t top = 5;
  /// Raw counters are dropped to keep the page within this. Series that an option asked for do not count.
  std::size_t series_per_port = 150;
  bool node_exporter_names = false;
  /// Each page comes from a new process, so no counter may count from the start of the process.
  bool once = false;
};

struct HistoryStatus {
  ReaderStatus writer{.reader = "history"};
  std::uint64_t bytes = 0, dropped_samples = 0;
};

/// Turns each Assessment into a page in Prometheus's text format.
class MetricsRenderer {
 public:
  explicit MetricsRenderer(MetricsOptions options);
  ~MetricsRenderer();

  std::string render(const analysis::Assessment& assessment, const std::optional<HistoryStatus>& history = {});
  /// For a page that is made only if it is asked for, on one other thread. Every Assessment must come through here.
  std::function<std::string()> render_later(analysis::AssessmentPtr assessment, std::optional<HistoryStatus> history);

 private:
  void observe_probes(const Snapshot& snapshot);
  std::string page_of(const analysis::Assessment& assessment, const std::optional<HistoryStatus>& history);
  std::size_t raw_room_per_port(std::size_t ports, std::size_t other_series);

  MetricsOptions options_;
  std::mutex probes_mutex_;
  std::unique_ptr<ProbeMetrics> probes_;
  std::size_t ports_ = 0;
  std::size_t max_other_series_ = 0;
};

}  // namespace rdmatop::exporters
