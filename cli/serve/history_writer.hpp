#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "exporters/prometheus/renderer.hpp"
#include "os/worker.hpp"

namespace rdmatop::cli {

/// Writes the history on a worker thread, so that a hung disk does not stop the metrics.
class HistoryWriter {
 public:
  HistoryWriter(std::string folder, std::uint64_t max_bytes);
  /// Writes the queued samples, unless the disk is hung.
  ~HistoryWriter();

  /// Fails for a folder that cannot be used. One that hangs is no failure, and is opened once it answers.
  Status open();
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
