#include "collector/device_worker.hpp"

#include <algorithm>
#include <utility>

#include "catalog/drivers.hpp"
#include "collector/device_reader.hpp"
#include "collector/netdev/netdev_reader.hpp"
#include "collector/resources/resource_reader.hpp"
#include "collector/sysfs/values.hpp"

namespace rdmatop::collector {
namespace {

// Our choices. One counter takes a fraction of a millisecond; ethtool waits on a shared lock; opening a device can take
// seconds.
constexpr Duration kPortTimeout = 1500ms;
constexpr Duration kNetdevTimeout = 3s;
constexpr Duration kResourceTimeout = 10s;

void add_netdev(const NetdevReading& reading, const std::string& driver, Port& port) {
  if (!port.netdev || port.netdev->name != reading.netdev.name) return;
  Netdev named = std::exchange(*port.netdev, reading.netdev);
  port.netdev->switch_port = std::move(named.switch_port);
  port.netdev->master = std::move(named.master);
  port.counters.insert(port.counters.end(), reading.ethtool.begin(), reading.ethtool.end());
  port.counters.insert(port.counters.end(), reading.statistics.begin(), reading.statistics.end());
  if (reading.netdev.mtu) port.active_mtu = roce_mtu(*reading.netdev.mtu, driver);
}

void add_resources(const ResourceReading& reading, Device& device) {
  device.resources = reading.resources;
  device.owners = reading.owners;
  device.qp_table = reading.qp_table;
  device.watched_qps = reading.watched_qps;
  device.srqs = reading.srqs;
  device.firmware = reading.firmware;
  device.devx_qps_at_most = reading.devx_qps_at_most;
  for (Port& port : device.ports) {
    const auto mtu = reading.active_mtu_by_port.find(port.number);
    if (mtu != reading.active_mtu_by_port.end()) port.active_mtu = mtu->second;
  }
}

}  // namespace

struct DeviceWorker::Readers {
  Readers(const DeviceLocation& location, const SamplerJobs& jobs, std::shared_ptr<ProcessCache> processes)
      : device(location), netdev(location), resources(location, jobs, std::move(processes)) {}

  DeviceReader device;
  NetdevReader netdev;
  ResourceReader resources;
  Latest<Device> latest_device;
  Latest<NetdevReadings> latest_netdev;
  Latest<ResourceReading> latest_resources;
};

DeviceWorker::DeviceWorker(const DeviceLocation& location, const SamplerJobs& jobs,
                           std::shared_ptr<ProcessCache> processes)
    : location_(location),
      readers_(std::make_shared<Readers>(location, jobs, std::move(processes))),
      ports_("ports", location.name, kPortTimeout),
      netdev_("netdev", location.name, kNetdevTimeout),
      resources_("resources", location.name, kResourceTimeout) {}

/// A software device has no firmware, so its counters cost nothing.
Demand DeviceWorker::own_demand(Demand demand) const {
  const auto device = readers_->latest_device.get();
  if (!device || traits_of(device->driver).software || demand.watched_devices.contains(location_.name))
    demand.quiet_interval.reset();
  return demand;
}

void DeviceWorker::start_ports(const Demand& demand) {
  constexpr int kLooksInQuietInterval = 4;
  Demand own = own_demand(demand);
  resting_ = !awake_.due(own.quiet_interval.value_or(0s) / kLooksInQuietInterval);
  if (resting_) return;
  ports_started_ = ports_.start([readers = readers_, demand = std::move(own)](Heartbeat& progress) {
    if (!readers->device.identified()) {
      readers->device.identify();
      readers->latest_device.publish(readers->device.device());
      readers->device.identify_ports(progress);
      readers->latest_device.publish(readers->device.device());
    }
    Status status = readers->device.read(demand, progress);
    readers->latest_device.publish(readers->device.device());
    return status;
  });
}

void DeviceWorker::start_netdev(const Demand& demand) {
  const auto device = readers_->latest_device.get();
  // ethtool and DCB wait for the firmware while they hold the RTNL lock, which every interface of the host needs.
  if (resting_ || ports_.stuck() || resources_.stuck()) return;
  if (!location_.enabled(Reader::Netdev) || !device || std::ranges::none_of(device->ports, NetdevReader::applies_to))
    return;
  netdev_started_ = netdev_.start([readers = readers_, device, demand = own_demand(demand)](Heartbeat& progress) {
    Status status = readers->netdev.read(*device, demand, progress);
    readers->latest_netdev.publish(readers->netdev.readings());
    return status;
  });
}

void DeviceWorker::start_resources(const Demand& demand, MonoTime listing_deadline) {
  const auto device = readers_->latest_device.get();
  if (!location_.live || !location_.parent.empty() || (device && device->management_only)) return;
  // An InfiniBand port's MTU comes only from verbs, and changes only with its state.
  std::vector<PortState> states;
  for (std::size_t i = 0; device && i < device->ports.size(); ++i) {
    if (device->ports[i].link_layer == LinkLayer::InfiniBand) states.push_back(device->ports[i].state);
  }
  const bool link_changed = states != infiniband_states_;
  const bool started =
      resources_.start([readers = readers_, device, demand, listing_deadline, link_changed](Heartbeat& progress) {
        Status status = readers->resources.read(device.get(), demand, listing_deadline, link_changed, progress);
        readers->latest_resources.publish(readers->resources.reading());
        return status;
      });
  if (started) infiniband_states_ = std::move(states);
  resources_started_ = started;
}

void DeviceWorker::wait_for_ports(MonoTime deadline) {
  if (std::exchange(ports_started_, false)) ports_.wait(deadline);
}

void DeviceWorker::wait_for_the_rest(MonoTime deadline) {
  // A device whose ports hang will probably not open either.
  if (ports_.stuck()) deadline = std::min(deadline, mono_now() + kPortTimeout);
  if (std::exchange(netdev_started_, false)) netdev_.wait(deadline);
  if (std::exchange(resources_started_, false)) resources_.wait(deadline);
}

Device DeviceWorker::device() const {
  const auto read = readers_->latest_device.get();
  Device device =
      read ? *read : Device{.name = location_.name, .index = location_.netlink_index, .parent = location_.parent};
  // A stuck netdev costs only its own values: one sick NIC can hold the lock that every interface needs.
  device.stale = device.read_at == MonoTime{} || ports_.stuck() || resources_.stuck();
  if (const auto resources = readers_->latest_resources.get()) add_resources(*resources, device);
  if (const auto netdevs = readers_->latest_netdev.get(); netdevs) {
    for (Port& port : device.ports) {
      const auto found = netdevs->find(port.number);
      if (found == netdevs->end()) continue;
      // Of a stuck reading only this is kept, since the port's role depends on it.
      const NetdevReading kept{{.name = found->second.netdev.name, .admin_up = found->second.netdev.admin_up}};
      add_netdev(netdev_.stuck() ? kept : found->second, device.driver, port);
    }
  }
  return device;
}

DeviceBlindness DeviceWorker::blindness() const {
  DeviceBlindness blindness;
  if (const auto resources = readers_->latest_resources.get())
    blindness = {resources->verbs_error, resources->cgroups_hidden, resources->processes_denied};
  const auto device = readers_->latest_device.get();
  const PciFunction pci = device ? device->pci.value_or(PciFunction{}) : PciFunction{};
  blindness.hidden_vfs = pci.hidden_vfs;
  // A pod takes a VF's interface as a matter of course, and its physical function has the link's settings and counters.
  if (const auto netdevs = readers_->latest_netdev.get(); netdevs && !pci.virtual_function && !pci.sub_function)
    blindness.netdev_hidden = std::ranges::any_of(*netdevs, [](const auto& n) { return n.second.in_other_namespace; });
  return blindness;
}

void DeviceWorker::append_status(std::vector<ReaderStatus>& statuses) const {
  for (const Worker* worker : {&ports_, &netdev_, &resources_}) {
    ReaderStatus status = worker->status();
    if (worker->used() || !status.ok) statuses.push_back(std::move(status));
  }
}

}  // namespace rdmatop::collector
