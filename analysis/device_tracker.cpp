#include "analysis/device_tracker.hpp"

#include <algorithm>
#include <utility>

#include "analysis/ceilings.hpp"
#include "catalog/drivers.hpp"

namespace rdmatop::analysis {
namespace {

/// Beyond this a forecast means nothing, and would overflow a Duration.
constexpr double kLongestForecastSeconds = 10 * 365 * 86400.0;

/// Mappings are dear to count, and so are counted seldom. QPs made since then have added a known number.
void add_mappings(DeviceActivity& activity, const Holder& holder, std::uint64_t new_qps) {
  for (Ceiling& ceiling : activity.ceilings) {
    if (ceiling.kind != CeilingKind::MapCount || !binds(ceiling, holder) || ceiling.used >= ceiling.limit) continue;
    ceiling.used = std::min(ceiling.limit, ceiling.used + new_qps * traits_of(activity.device->driver).mappings_per_qp);
  }
}

}  // namespace

void DeviceTracker::follow_holders(DeviceActivity& activity, MonoTime at, const AnalyzerOptions& options) {
  decltype(holders_) present;
  activity.holders.reserve(activity.device->holders.size());
  for (const Holder& holder : activity.device->holders) {
    const HolderKey key{holder.kind, holder.process.pid, holder.process.start_ticks, holder.kernel_module};
    HolderTrack& track = carry_over(holders_, present, key);
    track.growth.add(at, holder.qps, options.window);
    track.peak_qps = std::max(track.peak_qps, holder.qps);
    if (std::exchange(track.mappings, holder.process.mappings) != holder.process.mappings)
      track.qps_at_mappings = holder.qps;
    if (holder.qps > track.qps_at_mappings) add_mappings(activity, holder, holder.qps - track.qps_at_mappings);
    activity.holders.push_back({.holder = &holder, .peak_qps = track.peak_qps});
    if (activity.device->stale) continue;
    activity.holders.back().qps_per_second = track.growth.per_second(options.window, options.thresholds.growth_qps);
  }
  holders_ = std::move(present);
}

void DeviceTracker::follow_ceilings(DeviceActivity& activity, MonoTime at, const AnalyzerOptions& options) {
  decltype(ceilings_) present;
  for (Ceiling& ceiling : activity.ceilings) {
    const CeilingKey key{ceiling.kind, ceiling.cgroup.empty() ? ceiling.pid.value_or(0) : 0, ceiling.cgroup};
    Growth& growth = carry_over(ceilings_, present, key);
    growth.add(at, ceiling.used, options.window);
    const double rate = growth.per_second(options.window, options.thresholds.growth_qps).value_or(0);
    if (rate <= 0 || ceiling.used >= ceiling.limit || activity.device->stale) continue;
    const auto room = static_cast<double>(ceiling.limit - ceiling.used);
    ceiling.time_left = from_seconds(std::min(room / rate, kLongestForecastSeconds));
  }
  ceilings_ = std::move(present);
  std::ranges::stable_sort(activity.ceilings, std::greater{}, &Ceiling::share);
}

DeviceActivity DeviceTracker::update(const Snapshot& snapshot, const Device& device, const AnalyzerOptions& options) {
  const MonoTime now = snapshot.taken_at;
  DeviceActivity activity{.device = &device,
                          .counters = counters_.update(device, device.counters, now, options.window),
                          .ceilings = ceilings_of(snapshot.host, device, options.max_qp)};
  activity.ports.reserve(device.ports.size());
  for (const Port& port : device.ports) {
    activity.ports.push_back(ports_[port.number].update(device, port, now, options));
  }

  const MonoTime counted_at = device.resources.read_at == MonoTime{} ? now : device.resources.read_at;
  follow_holders(activity, counted_at, options);
  follow_ceilings(activity, counted_at, options);
  for (std::size_t kind = 0; kind < peaks_.size(); ++kind) {
    if (const auto used = device.resources.by_kind[kind].used)
      activity.recent_peak[kind] = peaks_[kind].add(now, *used);
  }
  if (const auto used = device.resources[ResourceKind::Qp].used; used && !device.stale) {
    qps_.add(counted_at, *used, options.window);
    activity.qps_per_second = qps_.per_second(options.window, options.thresholds.growth_qps);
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
