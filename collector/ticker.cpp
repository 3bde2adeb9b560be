#include "collector/ticker.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "catalog/port_roles.hpp"
#include "collector/netlink/devlink.hpp"
#include "collector/trace/tracer.hpp"

namespace rdmatop::collector {
namespace {

constexpr Duration kHostTimeout = 5s, kDevlinkTimeout = 1500ms;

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
      host_worker_("host", "", kHostTimeout),
      health_(std::make_shared<Latest<std::vector<HealthReporter>>>()),
      devlink_worker_("devlink", "", kDevlinkTimeout),
      cables_(options.jobs),
      every_device_(options.filter.admits_all()) {}

SnapshotPtr Ticker::tick(const Demand& demand) {
  const MonoTime started = mono_now();
  const MonoTime deadline = first_ ? MonoTime::max() : started + demand.interval * 4 / 5;
  read_host(demand, first_ ? deadline : started + demand.interval / 4);
  for (const auto& worker : workers_) worker->start_ports(demand);
  if (demand.host_checks) start_devlink();
  // Slow ports must leave the other readers some of the tick.
  for (const auto& worker : workers_) worker->wait_for_ports(first_ ? deadline : started + demand.interval / 2);
  for (const auto& worker : workers_) worker->start_netdev(demand);
  // Before any QP is listed, so that a peer on this host gets its name.
  for (const auto& worker : workers_) {
    if (device_jobs_.tracer) device_jobs_.tracer->describe(host_reading_->host.name, worker->device());
  }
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

void Ticker::start_devlink() {
  if (!host_reading_ || host_reading_->host.disabled_readers.contains(Reader::Devlink)) return;
  if (!devlink_worker_.used() && std::ranges::none_of(host_reading_->discovery.devices, &DeviceLocation::live)) return;
  devlink_started_ = devlink_worker_.start([health = health_](Heartbeat&) -> Status {
    health->publish(TRY(read_health_reporters()));
    return {};
  });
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
  if (std::exchange(devlink_started_, false)) devlink_worker_.wait(deadline);

  auto snapshot = std::make_shared<Snapshot>(gather());
  jobs_->start_due(snapshot->devices);
  if (std::exchange(first_, false)) jobs_->wait_for_routing();
  jobs_->add_results(*snapshot);
  if (demand.cable_period && host_reading_)
    cables_.start_due(host_reading_->discovery.devices, snapshot->devices, *demand.cable_period);
  cables_.add_results(*snapshot);
  if (device_jobs_.tracer) device_jobs_.tracer->add_results(*snapshot, demand);
  if (const auto& error = device_jobs_.trace_error)
    snapshot->readers.push_back({"trace", "", false, error->message + "; " + error->hint});
  return snapshot;
}

void Ticker::add_health(Snapshot& snapshot) {
  if (devlink_worker_.used()) snapshot.readers.push_back(devlink_worker_.status());
  const auto reporters = health_->get();
  if (!reporters) return;
  for (HealthReporter reporter : *reporters) {
    // A NIC that failed and was not recovered has no RDMA device any more.
    if (every_device_ && reporter.fatal() && reporter.in_error)
      functions_.try_emplace(reporter.pci_address, reporter.pci_address);
    const auto known = functions_.find(reporter.pci_address);
    if (known == functions_.end()) continue;
    reporter.device = known->second;
    snapshot.host.health.push_back(std::move(reporter));
  }
}

/// While a device is added or removed, sysfs and netlink disagree about it for a moment.
void Ticker::drop_passing_blindspots(Snapshot& snapshot) {
  constexpr Duration kSettlingTime = 5s;
  const auto passing = [](const Blindspot& spot) {
    return spot.kind == BlindspotKind::NoSysfs || spot.kind == BlindspotKind::NoNetlink;
  };
  if (std::ranges::none_of(snapshot.host.blindspots, passing)) {
    lists_agreed_at_ = snapshot.taken_at;
  } else if (lists_agreed_at_ && snapshot.taken_at - *lists_agreed_at_ < kSettlingTime) {
    std::erase_if(snapshot.host.blindspots, passing);
  }
}

Snapshot Ticker::gather() {
  Snapshot snapshot{.taken_at = mono_now(), .wall_time = wall_now(), .sampling_since = started_at_};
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
  assign_roles(snapshot.devices);
  for (const Device& device : snapshot.devices) {
    if (device.pci && !device.pci->sub_function) functions_[device.pci->address] = device.name;
  }
  snapshot.host = host_reading_->host;
  add_health(snapshot);
  snapshot.host.blindspots = find_blindspots(sysfs_root_, host_reading_->discovery, blindness);
  drop_passing_blindspots(snapshot);
  if (const auto& events = host_reading_->kernel_events)
    snapshot.host.kernel_events = events_of_devices(*events, snapshot.devices, functions_);
  return snapshot;
}

}  // namespace rdmatop::collector
