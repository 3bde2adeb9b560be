#include "analysis/look_back.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/gaps.hpp"
#include "analysis/limits.hpp"
#include "analysis/rules/rules.hpp"
#include "catalog/port_roles.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

constexpr std::size_t kDepartedKept = 1024, kKernelEventsKept = 256;

template <class Map>
auto values_of(const Map& map) {
  std::vector<typename Map::mapped_type> values;
  values.reserve(map.size());
  for (const auto& entry : map) values.push_back(entry.second);
  return values;
}

/// Growth that stopped below every limit, while the process kept running, was a job starting up.
bool was_start_up(const Finding& growth, const Assessment& now) {
  const Device* device = now.snapshot->find_device(growth.device);
  if (device == nullptr || device->stale || std::ranges::count(device->owners, growth.pid, &Owner::pid) == 0) {
    return false;
  }
  return std::ranges::none_of(now.findings, [&](const Finding& other) {
    return is_limit(other.id) && (other.device == growth.device || other.pid == growth.pid);
  });
}

void merge_episode(std::vector<Episode>& episodes, const Episode& later) {
  const auto known = std::ranges::find_if(episodes, [&](auto& e) { return same_subject(e.finding, later.finding); });
  if (known == episodes.end()) {
    episodes.push_back(later);
  } else {
    known->extend(later);
  }
}

bool listed_before(const Finding& a, const Finding& b) {
  if (a.severity != b.severity || a.id != b.id) return comes_before(a, b);
  if (a.device != b.device) return natural_less(a.device, b.device);
  return std::pair(a.port.value_or(0), a.pid.value_or(0)) < std::pair(b.port.value_or(0), b.pid.value_or(0));
}

/// Why two samples that follow each other do not continue each other, if so.
std::optional<ReviewGap> break_between(const Snapshot& before, const Snapshot& after) {
  constexpr Duration kSmallestClockStep = 2s;
  const auto [from, to] = std::minmax(before.wall_time, after.wall_time);
  if (before.host.boot_id != after.host.boot_id) return ReviewGap{from, to, "the host was rebooted"};
  const Duration step = (after.wall_time - before.wall_time) - (after.taken_at - before.taken_at);
  if (after.taken_at > before.taken_at && std::chrono::abs(step) >= kSmallestClockStep) {
    return ReviewGap{from, to,
                     fmt::format("the clock was set {} by {}", step > 0s ? "forward" : "back",
                                 format_duration(std::chrono::abs(step)))};
  }
  if (before.sampling_since != after.sampling_since && after.sampling_since)
    return ReviewGap{from, to, "rdmatop was restarted"};
  return std::nullopt;
}

/// The sample after a change is needed too, and so are those on either side of a gap.
bool can_be_left_out(const Recording& recording, std::size_t index) {
  constexpr std::size_t kAtLeastEvery = 16;
  if (index % kAtLeastEvery == 0 || index + 1 == recording.size()) return false;
  const auto interval_before = [&](std::size_t i) { return recording.time_at(i) - recording.time_at(i - 1); };
  return recording.repeats(index) && recording.repeats(index - 1) &&
         std::chrono::abs(interval_before(index + 1) - interval_before(index)) < 1s;
}

}  // namespace

bool is_limit(FindingId id) {
  return id == FindingId::QpExhaustion || id == FindingId::CgroupLimit || id == FindingId::MemlockLimit ||
         id == FindingId::MapCountLimit || id == FindingId::VerbFailed;
}

void sort_episodes(std::vector<Episode>& episodes) { std::ranges::sort(episodes, listed_before, &Episode::finding); }

void LookBack::add_findings(const Assessment& assessment) {
  // A process can reach several cgroup limits at once. The worst comes first.
  std::vector<Finding> worst;
  for (const Finding& finding : assessment.findings) {
    if (std::ranges::none_of(worst, [&](const Finding& f) { return same_subject(f, finding); }))
      worst.push_back(finding);
  }
  EpisodeTracker::Changes changes = tracker_.update(worst, assessment.snapshot->wall_time);
  for (Episode& episode : changes.cleared) {
    if (episode.finding.id == FindingId::QpGrowth && was_start_up(episode.finding, assessment)) {
      episode.finding.severity = Severity::Info;
      episode.finding.evidence.emplace_back("the growth stopped later, which is normal while a job starts");
    }
    merge_episode(cleared_, episode);
  }
}

void LookBack::add_owners(const DeviceActivity& activity, WallTime now) {
  const Device& device = *activity.device;
  for (const Owner& owner : device.owners) {
    const OwnerKey key{device.name, owner.kind, owner.process.pid, owner.process.start_ticks, owner.kernel_module};
    const auto [entry, is_new] = owners_.try_emplace(key);
    OwnerPeak& peak = entry->second;
    peak.last_seen = now;
    if (is_new) peak.first_seen = now;
    const auto size = [](const Owner& o) {
      return std::tuple(o.qps, o.process.pinned_bytes.value_or(0), o.process.mappings.value_or(0));
    };
    if (!is_new && size(owner) <= size(peak.owner)) continue;
    peak = {device.name, owner, activity.limits, now, peak.first_seen, now};
    std::erase_if(peak.limits, [&](const Limit& limit) { return !binds(limit, owner); });
  }
  const Resource& qps = device.resources[ResourceKind::Qp];
  if (!qps.used) return;
  const auto [entry, is_new] = devices_.try_emplace(device.name);
  if (is_new || *qps.used > entry->second.qps) entry->second = {device.name, *qps.used, std::nullopt, now};
  const auto limit = std::ranges::find(activity.limits, LimitKind::Device, &Limit::kind);
  if (limit != activity.limits.end()) entry->second.limit = limit->max;
}

void LookBack::add_increases(const DeviceActivity& activity, WallTime now) {
  for (const PortActivity& port : activity.ports) {
    for (const Signal signal : all_of_enum<Signal>()) {
      if (port[signal].step == 0) continue;
      SignalIncrease& sum = increases_[{activity.device->name, port.port->number, signal}];
      if (sum.increase == 0) sum = {activity.device->name, port.port->number, signal, 0, now};
      sum.increase += port[signal].step;
      sum.last = now;
    }
  }
}

void LookBack::add_outages(const DeviceActivity& activity, WallTime now) {
  for (const PortActivity& port : activity.ports) {
    if (port.link.new_outages == 0 || port.port->role != PortRole::Data || was_set_down(*port.port)) continue;
    std::vector<Outages>& all = review_.outages;
    auto own = std::ranges::find_if(
        all, [&](const Outages& o) { return o.device == activity.device->name && o.port == port.port->number; });
    if (own == all.end()) own = all.insert(own, {activity.device->name, port.port->number, 0, now});
    own->count += port.link.new_outages;
    own->last = now;
  }
}

void LookBack::add_kernel_events(const Host& host) {
  if (!host.kernel_events) return;
  std::vector<KernelEvent>& known = review_.kernel_events;
  // A line's time is computed from two clocks, and can differ a little from one sample to the next.
  const auto is_known = [&](const KernelEvent& event) {
    return std::any_of(known.rbegin(), known.rend(), [&](const KernelEvent& old) {
      return std::chrono::abs(old.at - event.at) < 50ms && old.text == event.text;
    });
  };
  const std::vector<KernelEvent>& events = *host.kernel_events;
  known.insert(known.end(), std::find_if(events.rbegin(), events.rend(), is_known).base(), events.end());
  if (known.size() > kKernelEventsKept) known.erase(known.begin(), known.end() - kKernelEventsKept);
}

void LookBack::add_traced_events(const Snapshot& snapshot) {
  if (!snapshot.trace) return;
  std::vector<TraceEvent>& known = review_.traced_events;
  for (const TraceEvent& event : snapshot.trace->recent) {
    // Each is in several samples, and a repeat has the count so far.
    std::erase_if(known, [&](const TraceEvent& old) {
      return is_repeat(old, event) &&
             (old.at == event.at || (old.count < event.count && old.at >= previous_events_from_));
    });
    known.insert(std::ranges::upper_bound(known, event.at, {}, &TraceEvent::at), event);
  }
  const auto& recent = snapshot.trace->recent;
  previous_events_from_ = recent.empty() ? WallTime::max() : recent.front().at;
  if (known.size() > kKernelEventsKept) known.erase(known.begin(), known.end() - kKernelEventsKept);
}

void LookBack::forget_small_owners() {
  std::vector<std::pair<std::uint64_t, OwnerKey>> departed;
  for (const auto& [key, peak] : owners_) {
    if (peak.last_seen != review_.to) departed.emplace_back(peak.owner.qps, key);
  }
  if (departed.size() < 2 * kDepartedKept) return;
  std::ranges::sort(departed, std::greater{});
  for (std::size_t i = kDepartedKept; i < departed.size(); ++i) owners_.erase(departed[i].second);
}

void LookBack::add(const AssessmentPtr& assessment) {
  const WallTime now = assessment->snapshot->wall_time;
  if (review_.samples++ == 0) review_.from = now;
  review_.to = now;
  review_.latest = assessment;
  add_findings(*assessment);
  for (const DeviceActivity& activity : assessment->devices) {
    add_owners(activity, now);
    add_increases(activity, now);
    add_outages(activity, now);
  }
  add_kernel_events(assessment->snapshot->host);
  add_traced_events(*assessment->snapshot);
  if (owners_.size() >= 2 * kDepartedKept && review_.samples % 16 == 0) forget_small_owners();
}

Review LookBack::review() const {
  Review review = review_;
  review.episodes = cleared_;
  for (const Episode& episode : tracker_.active()) merge_episode(review.episodes, episode);
  sort_episodes(review.episodes);
  review.owners = values_of(owners_);
  for (OwnerPeak& peak : review.owners) peak.departed = peak.last_seen != review.to;
  std::ranges::stable_sort(review.owners, std::greater{}, [](const OwnerPeak& peak) { return peak.owner.qps; });
  review.devices = values_of(devices_);
  std::ranges::stable_sort(review.devices, natural_less, &DevicePeak::device);
  review.increases = values_of(increases_);
  std::ranges::stable_sort(review.increases, natural_less, &SignalIncrease::device);
  return review;
}

Review as_of_now(Review review) {
  std::erase_if(review.episodes,
                [](const Episode& episode) { return episode.cleared && !is_limit(episode.finding.id); });
  for (Episode& episode : review.episodes) {
    if (!episode.cleared) episode.finding = episode.latest;
  }
  sort_episodes(review.episodes);
  return review;
}

Result<Review> look_back(const Recording& recording, AnalyzerOptions options, Analysed analysed) {
  // A recording shorter than the window is analysed as one window.
  const Duration length = recording.time_at(recording.size() - 1) - recording.time_at(0);
  if (length > 0s) options.window = std::min(options.window, length);
  Analyzer analyzer(options);
  LookBack past;
  std::optional<Error> first_error;
  std::size_t unreadable = 0;
  std::vector<WallTime> times;
  std::map<std::size_t, ReviewGap> breaks;  // By the place in `times` of the sample after it.
  SnapshotPtr before;
  for (std::size_t index = 0; index < recording.size(); ++index) {
    if (analysed == Analysed::EverySample || !before || !can_be_left_out(recording, index)) {
      const auto snapshot = recording.at(index);
      if (!snapshot && unreadable++ == 0) first_error = snapshot.error();
      if (!snapshot) continue;
      past.add(analyzer.update(*snapshot));
      if (auto gap = before ? break_between(*before, **snapshot) : std::nullopt) breaks[times.size()] = *std::move(gap);
      before = *snapshot;
    }
    times.push_back(recording.time_at(index));
  }
  if (times.empty()) return *first_error;
  Review review = past.review();
  review.samples = times.size();
  review.interval = usual_interval(times);
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (is_gap(times[i] - times[i - 1], review.interval))
      breaks.try_emplace(i, ReviewGap{times[i - 1], times[i], "samples are missing"});
  }
  review.gaps = values_of(breaks);
  if (first_error) {
    review.warnings.push_back(
        fmt::format("{} could not be read: {}", count_of(unreadable, "sample"), first_error->message));
  }
  return review;
}

void add_gaps_at_ends(Review& review, std::optional<WallTime> from, std::optional<WallTime> to) {
  if (from && is_gap(review.from - *from, review.interval))
    review.gaps.insert(review.gaps.begin(), {*from, review.from, "before the first sample"});
  if (to && is_gap(*to - review.to, review.interval)) review.gaps.push_back({review.to, *to, "after the last sample"});
}

}  // namespace rdmatop::analysis
