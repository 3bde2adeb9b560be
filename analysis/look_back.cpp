#include "analysis/look_back.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/limits.hpp"
#include "analysis/rules/rules.hpp"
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

bool is_limit(FindingId id) {
  return id == FindingId::QpExhaustion || id == FindingId::CgroupLimit || id == FindingId::MemlockLimit ||
         id == FindingId::MapCountLimit;
}

/// With hindsight, growth that stopped by itself while the process lived on was a job starting up.
bool was_start_up(const Finding& growth, const Assessment& now) {
  const Device* device = now.snapshot->find_device(growth.device);
  if (device == nullptr || device->stale || std::ranges::count(device->owners, growth.pid, &Owner::pid) == 0) {
    return false;
  }
  return std::ranges::none_of(now.findings, [&](const Finding& other) {
    return is_limit(other.id) && (other.device == growth.device || other.pid == growth.pid);
  });
}

}  // namespace

void LookBack::add_findings(const Assessment& assessment) {
  std::map<Subject, const Finding*> current;
  for (const Finding& finding : assessment.findings) {
    current[{finding.id, finding.device, finding.port, finding.pid}] = &finding;
  }
  for (auto& [subject, episode] : episodes_) {
    if (episode.cleared || current.contains(subject)) continue;
    episode.cleared = true;
    if (episode.finding.id == FindingId::QpGrowth && was_start_up(episode.finding, assessment)) {
      episode.finding.severity = Severity::Info;
      episode.finding.evidence.emplace_back("it levelled off afterwards, as a job does once it has started");
    }
  }
  for (const auto& [subject, finding] : current) {
    const auto [entry, is_new] = episodes_.try_emplace(subject, Episode{*finding, true});
    Episode& episode = entry->second;
    if (std::exchange(episode.cleared, false)) ++episode.times_raised;
    if (is_new || finding->last_seen == episode.finding.last_seen) continue;
    const WallTime since = episode.finding.since;
    if (finding->severity >= episode.finding.severity) episode.finding = *finding;
    episode.finding.since = since;
    episode.finding.last_seen = finding->last_seen;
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
    const auto size = [](const Owner& h) { return std::tuple(h.qps, h.process.pinned_bytes, h.process.mappings); };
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

void LookBack::add_kernel_events(const Host& host) {
  if (!host.kernel_events) return;
  std::vector<KernelEvent>& known = review_.kernel_events;
  // A line's time is worked out from two clocks, and can differ a little from one sample to the next.
  const auto is_known = [&](const KernelEvent& event) {
    return std::any_of(known.rbegin(), known.rend(), [&](const KernelEvent& old) {
      return std::chrono::abs(old.at - event.at) < 50ms && old.text == event.text;
    });
  };
  const std::vector<KernelEvent>& events = *host.kernel_events;
  known.insert(known.end(), std::find_if(events.rbegin(), events.rend(), is_known).base(), events.end());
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
  }
  add_kernel_events(assessment->snapshot->host);
  if (owners_.size() >= 2 * kDepartedKept && review_.samples % 16 == 0) forget_small_owners();
}

Review LookBack::review() const {
  Review review = review_;
  review.episodes = values_of(episodes_);
  std::ranges::stable_sort(review.episodes, comes_before, &Episode::finding);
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
  const std::vector<Finding>& findings = review.latest->findings;
  std::erase_if(review.episodes,
                [](const Episode& episode) { return episode.cleared && !is_limit(episode.finding.id); });
  for (Episode& episode : review.episodes) {
    const auto now = std::ranges::find_if(findings, [&](const Finding& f) { return same_subject(f, episode.finding); });
    if (now != findings.end()) episode.finding = *now;
  }
  std::ranges::stable_sort(review.episodes, comes_before, &Episode::finding);
  return review;
}

Result<Review> look_back(const Recording& recording, AnalyzerOptions options) {
  // A recording shorter than the window is judged as a whole.
  const Duration length = recording.time_at(recording.size() - 1) - recording.time_at(0);
  if (length > 0s) options.window = std::min(options.window, length);
  Analyzer analyzer(options);
  LookBack past;
  std::optional<Error> first_error;
  std::size_t unreadable = 0;
  for (std::size_t index = 0; index < recording.size(); ++index) {
    if (const auto snapshot = recording.at(index)) {
      past.add(analyzer.update(*snapshot));
    } else if (unreadable++ == 0) {
      first_error = snapshot.error();
    }
  }
  if (unreadable == recording.size()) return *first_error;
  Review review = past.review();
  if (first_error) {
    review.warnings.push_back(
        fmt::format("{} could not be read: {}", count_of(unreadable, "sample"), first_error->message));
  }
  return review;
}

}  // namespace rdmatop::analysis
