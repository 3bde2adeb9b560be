#pragma once

#include <memory>
#include <vector>

#include "collector/recording/history.hpp"
#include "exporters/prometheus/renderer.hpp"
#include "os/worker.hpp"

namespace rdmatop::cli {

/// Writes the history on a worker thread, so that a hung disk does not stop the metrics.
class HistoryWriter {
 public:
  explicit HistoryWriter(collector::History history);
  /// Writes the queued samples, unless the disk is hung.
  ~HistoryWriter();

  /// Waits only briefly for the disk. When the queue is full, its oldest sample is dropped.
  exporters::HistoryStatus append(SnapshotPtr snapshot);

 private:
  struct Shared;
  void write_queue(MonoTime wait_until);

  std::shared_ptr<Shared> shared_;
  std::vector<SnapshotPtr> queue_;
  Worker worker_;
};

}  // namespace rdmatop::cli
