#pragma once

#include <memory>
#include <vector>

#include "collector/cadence.hpp"
#include "collector/device_location.hpp"
#include "collector/host/blindspots.hpp"
#include "collector/proc/process_cache.hpp"
#include "collector/sampler.hpp"
#include "os/worker.hpp"

namespace rdmatop::collector {

/// One device's readers, each on its own worker thread, and the Device made from their latest readings.
/// Only the sampler's thread uses it.
class DeviceWorker {
 public:
  DeviceWorker(const DeviceLocation& location, const SamplerJobs& jobs, std::shared_ptr<ProcessCache> processes);

  const DeviceLocation& location() const { return location_; }

  void start_ports(const Demand& demand);
  /// After the ports, which name the interfaces.
  void start_netdev(const Demand& demand);
  void start_resources(const Demand& demand, MonoTime listing_deadline);
  /// Each waits only for work that was started since the last wait: what overran one tick does not delay the next.
  void wait_for_ports(MonoTime deadline);
  void wait_for_the_rest(MonoTime deadline);

  Device device() const;
  DeviceBlindness blindness() const;
  void append_status(std::vector<ReaderStatus>& statuses) const;

 private:
  struct Readers;

  Demand own_demand(Demand demand) const;

  DeviceLocation location_;
  std::shared_ptr<Readers> readers_;
  Worker ports_, netdev_, resources_;
  Cadence awake_;
  bool resting_ = false;  ///< In this tick, the ports and the netdev of a quiet device are left alone.
  bool ports_started_ = false, netdev_started_ = false, resources_started_ = false;
  std::vector<PortState> infiniband_states_;
};

}  // namespace rdmatop::collector
