#include "collector/ticker.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace rdmatop::collector {
namespace {

constexpr Duration kHostTimeout = 5s;

}  // namespace

struct Ticker::HostWorker {
  explicit HostWorker(const SamplerOptions& options) : reader(options.sysfs_root, options.filter, options.disabled) {}
  HostReader reader;
  Latest<HostReading> latest;
};

Ticker::Ticker(const SamplerOptions& options, std::shared_ptr<JobRunner> jobs)
    : sysfs_root_(options.sysfs_root),
      device_jobs_(options.jobs),
      jobs_(std::move(jobs)),
      processes_(std::make_shared<ProcessCache>(options.disabled)),
      host_(std::make_shared<HostWorker>(options)),
      host_worker_("host", "", kHostTimeout) {}

SnapshotPtr Ticker::tick(const Demand& demand) {
  const MonoTime started = mono_now();
  const MonoTime deadline = first_ ? MonoTime::max() : started + demand.interval * 4 / 5;
  read_host(demand, first_ ? deadline : started + demand.interval / 4);
  for (const auto& worker : workers_) worker->start_ports(demand);
  // Slow ports must leave the other readers some of the tick.
  for (const auto& worker : workers_) worker->wait_for_ports(first_ ? deadline : started + demand.interval / 2);
  for (const auto& worker : workers_) worker->start_netdev(demand);
  return read_resources(demand, deadline);
}

SnapshotPtr Ticker::refresh_qps(const Demand& demand) {
  return read_resources(demand, mono_now() + std::min<Duration>(demand.interval, 400ms));
}

void Ticker::read_host(const Demand& demand, MonoTime deadline) {
  const bool started = host_worker_.start([host = host_, demand](Heartbeat&) {
    Status status = host->reader.read(demand);
    host->latest.publish(host->reader.reading());
    return status;
  });
  if (started) host_worker_.wait(deadline);
  host_reading_ = host_->latest.get();
  if (host_reading_) follow(host_reading_->discovery.devices);
}

void Ticker::follow(const std::vector<DeviceLocation>& locations) {
  std::map<std::string, std::unique_ptr<DeviceWorker>> known;
  for (auto& worker : workers_) known[worker->location().name] = std::move(worker);
  workers_.clear();
  for (const DeviceLocation& location : locations) {
    std::unique_ptr<DeviceWorker>& worker = known[location.name];
    if (!worker || worker->location() != location)
      worker = std::make_unique<DeviceWorker>(location, device_jobs_, processes_);
    workers_.push_back(std::move(worker));
  }
}

SnapshotPtr Ticker::read_resources(const Demand& demand, MonoTime deadline) {
  const MonoTime now = mono_now();
  const MonoTime listing_deadline = first_ ? deadline : now + std::max<Duration>(deadline - now, 0s) * 2 / 3;
  for (const auto& worker : workers_) worker->start_resources(demand, listing_deadline);
  for (const auto& worker : workers_) worker->wait_for_the_rest(deadline);

  auto snapshot = std::make_shared<Snapshot>(gather());
  jobs_->start_due(snapshot->devices);
  if (std::exchange(first_, false)) jobs_->wait_for_routing();
  jobs_->add_results(*snapshot);
  return snapshot;
}

Snapshot Ticker::gather() const {
  Snapshot snapshot{mono_now(), wall_now()};
  snapshot.readers.push_back(host_worker_.status());
  if (!host_reading_) {
    snapshot.host.absence = {"the RDMA devices cannot be listed: " + snapshot.readers.back().error,
                             "look for a hung driver in dmesg"};
    return snapshot;
  }
  std::vector<DeviceBlindness> blindness;
  for (const auto& worker : workers_) {
    snapshot.devices.push_back(worker->device());
    worker->append_status(snapshot.readers);
    blindness.push_back(worker->blindness());
  }
  snapshot.host = host_reading_->host;
  snapshot.host.blindspots = find_blindspots(sysfs_root_, host_reading_->discovery, blindness);
  if (const auto& events = host_reading_->kernel_events)
    snapshot.host.kernel_events = events_of_devices(*events, snapshot.devices);
  return snapshot;
}

}  // namespace rdmatop::collector
