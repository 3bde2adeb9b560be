#include "analysis/device_tracker.hpp"

#include <algorithm>
#include <utility>

#include "analysis/limits.hpp"
#include "catalog/drivers.hpp"
#include "core/peers.hpp"

namespace rdmatop::analysis {
namespace {

/// Beyond this a forecast means nothing, and would overflow a Duration.
constexpr double kLongestForecastSeconds = 10 * 365 * 86400.0;

/// Mappings are slow to count, so the count is old. Each QP made since then has added a known number.
void add_mappings(DeviceActivity& activity, const Owner& owner, std::uint64_t new_qps) {
  for (Limit& limit : activity.limits) {
    if (limit.kind != LimitKind::MapCount || !binds(limit, owner) || limit.used >= limit.max) continue;
    limit.used = std::min(limit.max, limit.used + new_qps * traits_of(activity.device->driver).mappings_per_qp);
  }
}

}  // namespace

/// Whether a process has gone since the last sample, or has given up a good part of its QPs or MRs.
bool DeviceTracker::sees_teardown(const Device& device, MonoTime now) const {
  // Our choice: a process that ends this soon after its start has most likely failed, and was not cancelled.
  constexpr Duration kShortestRun = 5s, kClockTick = 10ms;
  const auto fell = [](std::uint64_t before, std::uint64_t after) { return after < before - before / 10; };
  return std::ranges::any_of(owners_, [&](const auto& entry) {
    const auto& [kind, pid, start_ticks, module] = entry.first;
    const OwnerTrack& before = entry.second;
    const double age = to_seconds(now.time_since_epoch()) - static_cast<double>(start_ticks) * to_seconds(kClockTick);
    if (kind != OwnerKind::Process || before.qps == 0 || age < to_seconds(kShortestRun)) return false;
    const auto owner = std::ranges::find(device.owners, std::optional(pid), &Owner::pid);
    return owner == device.owners.end() || fell(before.qps, owner->qps) ||
           fell(before.mrs, owner->mrs.value_or(before.mrs));
  });
}

void DeviceTracker::follow_owners(DeviceActivity& activity, MonoTime at, const AnalyzerOptions& options) {
  decltype(owners_) present;
  activity.owners.reserve(activity.device->owners.size());
  for (const Owner& owner : activity.device->owners) {
    const OwnerKey key{owner.kind, owner.process.pid, owner.process.start_ticks, owner.kernel_module};
    OwnerTrack& track = carry_over(owners_, present, key);
    track.growth.add(at, owner.qps, options.window);
    track.qps = owner.qps;
    track.mrs = owner.mrs.value_or(0);
    track.peak_qps = std::max(track.peak_qps, owner.qps);
    if (std::exchange(track.mappings, owner.process.mappings) != owner.process.mappings)
      track.qps_at_mappings = owner.qps;
    if (owner.qps > track.qps_at_mappings) add_mappings(activity, owner, owner.qps - track.qps_at_mappings);
    activity.owners.push_back({.owner = &owner, .peak_qps = track.peak_qps, .growing_for = track.growth.steady_for()});
    if (activity.device->stale) continue;
    activity.owners.back().qps_per_second = track.growth.per_second(options.window, options.thresholds.growth_qps);
  }
  owners_ = std::move(present);
}

void DeviceTracker::follow_limits(DeviceActivity& activity, MonoTime at, const AnalyzerOptions& options) {
  decltype(limits_) present;
  for (Limit& limit : activity.limits) {
    const LimitKey key{limit.kind, limit.cgroup.empty() ? limit.pid.value_or(0) : 0, limit.cgroup};
    Growth& growth = carry_over(limits_, present, key);
    growth.add(at, limit.used, options.window);
    const double rate = growth.per_second(options.window, options.thresholds.growth_qps).value_or(0);
    if (rate <= 0 || limit.used >= limit.max || activity.device->stale) continue;
    const auto room = static_cast<double>(limit.max - limit.used);
    limit.time_left = from_seconds(std::min(room / rate, kLongestForecastSeconds));
  }
  limits_ = std::move(present);
  std::ranges::stable_sort(activity.limits, std::greater{}, &Limit::share);
}

void DeviceTracker::follow_failed_qps(DeviceActivity& activity, MonoTime now, Duration window) {
  const Device& device = *activity.device;
  if (!device.qp_table || !device.traced_qps) return;
  const auto before = std::exchange(failed_since_, {});
  for (const Qp& qp : device.qp_table->qps) {
    // Kernel clients put QPs in the error state on purpose, to drain them.
    if (!qp.failed() || !qp.kernel_module.empty() || !path_of(device, qp)) continue;
    const auto known = before.find(qp.qpn);
    const MonoTime since = failed_since_[qp.qpn] = known != before.end() ? known->second : now;
    if (now - since <= 2 * window) activity.newly_failed_qps.insert(qp.qpn);
  }
}

DeviceActivity DeviceTracker::update(const Snapshot& snapshot, const Device& device, const AnalyzerOptions& options) {
  const MonoTime now = snapshot.taken_at;
  DeviceActivity activity{.device = &device,
                          .counters = counters_.update(device, device.counters, now, options.window),
                          .limits = limits_of(snapshot.host, device, options.max_qp)};
  // The counters are read before the owners, so a teardown's errors can come one sample after it.
  const bool teardown = sees_teardown(device, now);
  activity.in_teardown = std::exchange(saw_teardown_, teardown) || teardown;
  activity.ports.reserve(device.ports.size());
  for (const Port& port : device.ports) {
    activity.ports.push_back(ports_[port.number].update(device, port, now, activity.in_teardown, options));
  }

  if (device.pci) activity.aer = aer_.update(*device.pci, now, snapshot.wall_time);
  const MonoTime counted_at = device.resources.read_at == MonoTime{} ? now : device.resources.read_at;
  follow_owners(activity, counted_at, options);
  follow_limits(activity, counted_at, options);
  follow_failed_qps(activity, now, options.window);
  for (std::size_t kind = 0; kind < peaks_.size(); ++kind) {
    if (const auto used = device.resources.by_kind[kind].used)
      activity.recent_peak[kind] = peaks_[kind].add(now, *used);
  }
  if (const auto used = device.resources[ResourceKind::Qp].used; used && !device.stale) {
    qps_.add(counted_at, *used, options.window);
    activity.qps_per_second = qps_.per_second(options.window, options.thresholds.growth_qps);
    activity.growing_for = qps_.steady_for();
  }

  const auto rise = [&](Series& series, std::optional<std::uint64_t> count) -> std::uint64_t {
    if (!count) return 0;
    series.add(now, *count, options.window);
    return series.rise().value_or(0);
  };
  activity.create_qp_failures = rise(create_qp_failures_, device.firmware.create_qp_failures);
  activity.page_allocation_failures = rise(page_allocation_failures_, device.firmware.page_allocation_failures);
  return activity;
}

}  // namespace rdmatop::analysis
