#include "collector/job_runner.hpp"

#include <map>
#include <tuple>

namespace rdmatop::collector {
namespace {

constexpr Duration kRoutingTimeout = 30s;
constexpr Duration kProbeTimeout = 10min;

}  // namespace

struct JobRunner::Results {
  Latest<std::map<std::string, RoutingState>> routing;
  Latest<ProbeRun> probes;
};

JobRunner::JobRunner(SamplerJobs jobs)
    : jobs_(std::move(jobs)),
      results_(std::make_shared<Results>()),
      routing_("registers", "", kRoutingTimeout),
      probing_("probes", "", kProbeTimeout) {}

void JobRunner::start_due(const std::vector<Device>& devices) {
  if (jobs_.probe_period && !probing_.busy() && probe_cadence_.due(*jobs_.probe_period)) std::ignore = start_probe({});
  if (!jobs_.read_routing || routing_.busy()) return;

  std::vector<std::string> readable;
  for (const Device& device : devices) {
    if (!device.stale && !device.management_only) readable.push_back(device.name);
  }
  if (readable != routed_devices_) routing_cadence_.make_due();
  if (!routing_cadence_.due(jobs_.routing_period)) return;
  routed_devices_ = std::move(readable);
  routing_.start([read = jobs_.read_routing, results = results_, devices](Heartbeat& progress) {
    std::map<std::string, RoutingState> states;
    for (const Device& device : devices) {
      if (!device.stale && !device.management_only) states[device.name] = read(device);
      progress.beat();
    }
    results->routing.publish(std::move(states));
    return Status();
  });
}

Status JobRunner::start_probe(const ProbeRequest& request) {
  if (!jobs_.run_probe) return Error{"probes are not available here"};
  const bool started = probing_.start([run = jobs_.run_probe, results = results_, request](Heartbeat&) {
    ProbeRun finished = run(request);
    const auto previous = results->probes.get();
    finished.serial = previous ? previous->serial + 1 : 1;
    finished.finished_at = wall_now();
    results->probes.publish(std::move(finished));
    return Status();
  });
  return started ? Status() : Error{"a probe is already running"};
}

void JobRunner::add_results(Snapshot& snapshot) const {
  snapshot.probing = probing_.busy();
  snapshot.probes = results_->probes.get();
  if (jobs_.read_routing) snapshot.readers.push_back(routing_.status());
  const auto routing = results_->routing.get();
  if (!routing) return;
  for (Device& device : snapshot.devices) {
    if (const auto found = routing->find(device.name); found != routing->end()) device.routing = found->second;
  }
}

}  // namespace rdmatop::collector
