#pragma once

#include <prometheus/histogram.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/probe_result.hpp"
#include "core/snapshot.hpp"
#include "exporters/prometheus/families.hpp"

namespace rdmatop::exporters {

/// Adds up the scheduled probes. A path that the latest run did not try is forgotten.
class ProbeMetrics {
 public:
  /// Counts each run once, however many Snapshots carry it.
  void observe(const ProbeRun& run);
  void add_to(Families& page, const Snapshot& snapshot) const;

 private:
  struct Path {
    std::string device, port, peer;
    Transport transport = Transport::Rc;

    auto operator<=>(const Path&) const = default;
  };
  struct PathState {
    ProbeStatus status = ProbeStatus::Unsupported;
    std::string failed_check, cause;
    std::uint64_t runs = 0;
    std::uint64_t failures = 0;
    std::unique_ptr<prometheus::Histogram> latency;

    void take(const ProbeResult& result);
  };

  std::map<Path, PathState> paths_;
  std::optional<std::uint64_t> serial_;
  ReaderStatus status_{.reader = "probes"};
};

}  // namespace rdmatop::exporters
