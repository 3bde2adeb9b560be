#pragma once

#include <memory>
#include <vector>

#include "collector/device_worker.hpp"
#include "collector/host/host_reader.hpp"
#include "collector/host/kernel_log.hpp"
#include "collector/job_runner.hpp"
#include "collector/links/cable_worker.hpp"

namespace rdmatop::collector {

/// Takes Snapshots, one tick at a time, by starting every worker and gathering what they have by the deadline.
/// The first tick has no deadline: it waits for every worker thread that is not stuck.
class Ticker {
 public:
  Ticker(const SamplerOptions& options, std::shared_ptr<JobRunner> jobs);

  SnapshotPtr tick(const Demand& demand);
  /// Between two ticks, for a change in the QPs asked for. Counters are not read.
  SnapshotPtr refresh_qps(const Demand& demand);

 private:
  struct HostWorker;

  void read_host(const Demand& demand, MonoTime deadline);
  void follow(const std::vector<DeviceLocation>& locations);
  SnapshotPtr read_resources(const Demand& demand, MonoTime deadline);
  void start_devlink();
  Snapshot gather();
  void drop_passing_blindspots(Snapshot& snapshot);
  void add_health(Snapshot& snapshot);

  std::string sysfs_root_;
  SamplerJobs device_jobs_;
  std::shared_ptr<JobRunner> jobs_;
  std::shared_ptr<ProcessCache> processes_;
  std::shared_ptr<HostWorker> host_;
  Worker host_worker_;
  std::shared_ptr<Latest<std::vector<HealthReporter>>> health_;
  Worker devlink_worker_;
  CableWorker cables_;
  bool devlink_started_ = false;
  bool every_device_;
  std::optional<MonoTime> lists_agreed_at_;
  DevicesByFunction functions_;  ///< Remembered, since a NIC has no RDMA device while it is recovered.
  std::shared_ptr<const HostReading> host_reading_;
  std::vector<std::unique_ptr<DeviceWorker>> workers_;
  WallTime started_at_ = wall_now();
  bool first_ = true;
};

}  // namespace rdmatop::collector
