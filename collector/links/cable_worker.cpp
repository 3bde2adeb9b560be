#include "collector/links/cable_worker.hpp"

#include <algorithm>

#include "catalog/port_roles.hpp"
#include "collector/links/cable_reader.hpp"

namespace rdmatop::collector {
namespace {

/// Longer than the register tool may take for one cable.
constexpr Duration kCableTimeout = 150s;
/// By then a switch has sent LLDP, and there is a first window for the bit errors. Modules are read no more often.
constexpr Duration kCableSettlingTime = 1min;
/// Bounds the reads of a link that flaps.
constexpr Duration kPauseBetweenLinkEvents = 10s;

/// Changes whenever the link does, even between two samples.
std::vector<std::uint64_t> link_state_of(const Device& device, const Port& port) {
  std::vector<std::uint64_t> state{device.index.value_or(0), static_cast<std::uint64_t>(port.state)};
  if (port.netdev) {
    state.push_back(port.netdev->carrier_down_count.value_or(0));
    for (const BondMember& member : port.netdev->bond_members) state.push_back(member.up.value_or(true) ? 1 : 0);
  }
  for (const Counter& counter : port.counters) {
    if (counter.group == CounterGroup::Port && counter.name == "link_downed")
      state.push_back(counter.value.value_or(0));
  }
  return state;
}

}  // namespace

struct CableWorker::Task {
  DeviceLocation location;
  Device device;
  int port = 1;
  bool counts_only = false;
};

CableWorker::CableWorker(SamplerJobs jobs)
    : jobs_(std::move(jobs)), readings_(std::make_shared<Latest<Readings>>()), worker_("links", "", kCableTimeout) {
  readings_->publish({});
}

std::optional<CableWorker::Task> CableWorker::task_if_due(const DeviceLocation& location, const Device& device,
                                                          const Port& port, Duration period) {
  const MonoTime now = mono_now();
  const auto [entry, first] = schedules_.try_emplace({device.name, port.number});
  Schedule& schedule = entry->second;
  std::vector<std::uint64_t> state = link_state_of(device, port);
  const bool changed = !first && state != schedule.link_state &&
                       (!schedule.event_at || now - *schedule.event_at >= kPauseBetweenLinkEvents);
  const Duration wait = schedule.follows_event ? std::min(period, kCableSettlingTime) : period;
  if (!first && !changed && now - schedule.started_at < wait) return std::nullopt;
  if (changed) schedule.event_at = now;
  schedule.started_at = now;
  schedule.follows_event = first || changed;
  const bool whole = schedule.follows_event || now - schedule.whole_at >= kCableSettlingTime;
  if (whole) {
    schedule.whole_at = now;
    schedule.link_state = std::move(state);
  }
  return Task{location, device, port.number, !whole};
}

void CableWorker::start_due(const std::vector<DeviceLocation>& locations, const std::vector<Device>& devices,
                            Duration period) {
  if (worker_.busy()) return;
  std::vector<Task> tasks;
  for (const Device& device : devices) {
    const auto location = std::ranges::find(locations, device.name, &DeviceLocation::name);
    if (device.stale || location == locations.end() || !location->enabled(Reader::Links)) continue;
    for (const Port& port : device.ports) {
      if (!has_cable(device, port)) continue;
      if (auto task = task_if_due(*location, device, port, period)) tasks.push_back(*std::move(task));
    }
  }
  if (tasks.empty()) return;
  // Why a link is down can be read only while it is.
  std::ranges::stable_partition(tasks, [](const Task& task) { return !task.device.find_port(task.port)->active(); });
  worker_.start([jobs = jobs_, readings = readings_, due = std::move(tasks)](Heartbeat& progress) {
    CableReader reader(jobs, progress);
    for (const Task& task : due) {
      Readings all = *readings->get();
      auto& cables = all[{task.device.name, task.port}];
      cables = std::make_shared<const std::vector<Cable>>(
          reader.read(task.location, task.device, *task.device.find_port(task.port),
                      cables ? *cables : std::span<const Cable>(), task.counts_only));
      readings->publish(std::move(all));
      progress.beat();
    }
    return Status();
  });
}

void CableWorker::add_results(Snapshot& snapshot) const {
  // A source that is missing is no failure: each cable says which those are.
  if (ReaderStatus status = worker_.status(); !status.ok) snapshot.readers.push_back(std::move(status));
  const auto readings = readings_->get();
  for (Device& device : snapshot.devices) {
    for (Port& port : device.ports) {
      const auto found = readings->find({device.name, port.number});
      if (found != readings->end() && has_cable(device, port)) port.read_cables = found->second;
    }
  }
}

}  // namespace rdmatop::collector
