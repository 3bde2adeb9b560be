#include "analysis/watched_devices.hpp"

namespace rdmatop::analysis {

std::set<std::string> devices_to_watch(const Assessment& assessment) {
  // Our choices. A finding that stays, such as a lossy fabric, must not cost its firmware commands for ever.
  constexpr Duration kAfterFinding = 2min, kAfterEvent = 5s;
  const Snapshot& snapshot = *assessment.snapshot;
  std::set<std::string> devices;
  const auto watch = [&](const std::string& device, WallTime since, Duration length) {
    if (!device.empty() && std::chrono::abs(snapshot.wall_time - since) < length) devices.insert(device);
  };
  for (const Finding& finding : assessment.findings) {
    if (finding.severity > Severity::Info) watch(finding.device, finding.since, kAfterFinding);
  }
  if (const auto& events = snapshot.host.kernel_events) {
    for (const KernelEvent& event : *events) watch(event.device, event.at, kAfterEvent);
  }
  if (snapshot.trace) {
    for (const TraceEvent& event : snapshot.trace->recent) watch(event.device, event.at, kAfterEvent);
  }
  // The errors of a job that ends are told from a fault by when they are read.
  for (const DeviceActivity& activity : assessment.devices) {
    if (activity.in_teardown) devices.insert(activity.device->name);
  }
  return devices;
}

}  // namespace rdmatop::analysis
