#pragma once

#include <map>
#include <memory>
#include <vector>

#include "collector/device_location.hpp"
#include "collector/sampler.hpp"
#include "os/worker.hpp"

namespace rdmatop::collector {

/// Reads each port's cables when they are due, on one thread and so one device at a time. Only the sampler's thread
/// uses it.
class CableWorker {
 public:
  explicit CableWorker(SamplerJobs jobs);

  /// A port is due after `period`, and when its link has changed.
  void start_due(const std::vector<DeviceLocation>& locations, const std::vector<Device>& devices, Duration period);
  void add_results(Snapshot& snapshot) const;

 private:
  using PortKey = std::pair<std::string, int>;
  using Readings = std::map<PortKey, std::shared_ptr<const std::vector<Cable>>>;
  struct Schedule {
    std::vector<std::uint64_t> link_state;
    MonoTime started_at, whole_at;
    std::optional<MonoTime> event_at;
    bool follows_event = false;  ///< The last reading was the first, or came after a change of the link.
  };
  struct Task;

  std::optional<Task> task_if_due(const DeviceLocation& location, const Device& device, const Port& port,
                                  Duration period);

  SamplerJobs jobs_;
  std::shared_ptr<Latest<Readings>> readings_;
  std::map<PortKey, Schedule> schedules_;
  Worker worker_;
};

}  // namespace rdmatop::collector
