#pragma once

#include <memory>

#include "collector/cadence.hpp"
#include "collector/sampler.hpp"
#include "os/worker.hpp"

namespace rdmatop::collector {

/// Runs the register reads and probes of SamplerJobs, each with its own period.
class JobRunner {
 public:
  explicit JobRunner(SamplerJobs jobs);

  /// Starts what is due. A device that has just appeared has its registers read at once.
  void start_due(const std::vector<Device>& devices);
  void wait_for_routing() const { routing_.wait(MonoTime::max()); }
  /// May be called from any thread.
  Status start_probe(const ProbeRequest& request);
  void add_results(Snapshot& snapshot) const;

 private:
  struct Results;

  SamplerJobs jobs_;
  std::shared_ptr<Results> results_;
  Worker routing_, probing_;
  Cadence routing_cadence_, probe_cadence_;
  std::vector<std::string> routed_devices_;
};

}  // namespace rdmatop::collector
