#include "analysis/past_day.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/rules/scope.hpp"
#include "analysis/signals.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// Loss and congestion come and go on a healthy fabric, and a setting matters only as it is now.
bool still_counts(const Finding& finding) {
  if (is_limit(finding.id) && finding.id != FindingId::VerbFailed) return finding.severity == Severity::Critical;
  return finding.severity > Severity::Info &&
         (finding.id == FindingId::FirmwareFault || finding.id == FindingId::PcieErrors ||
          finding.id == FindingId::VerbFailed);
}

Finding link_finding(FindingId id, Severity severity, const std::string& device, int port, const std::string& what) {
  Finding finding{.id = id,
                  .severity = severity,
                  .device = device,
                  .port = port,
                  .summary = printable(port_name(device, port)) + " " + what};
  finding.causes =
      likely_causes("link_fault", {.here = {{"device", device}, {"port", std::to_string(port)}}}, finding.summary,
                    severity == Severity::Critical ? Confidence::High : Confidence::Medium);
  finding.next = next_steps(finding.causes);
  finding.drain = calls_for_drain(finding.causes.front());
  return finding;
}

const Episode* find_episode(const Review& review, FindingId id, const Outages& outages) {
  const Finding subject{.id = id, .device = outages.device, .port = outages.port};
  const auto found =
      std::ranges::find_if(review.episodes, [&](const Episode& e) { return same_subject(e.finding, subject); });
  return found == review.episodes.end() ? nullptr : &*found;
}

/// One outage can be a switch that was rebooted, so it takes several to drain a host.
Episode outage_episode(const Outages& outages, const Review& past, const Thresholds& thresholds) {
  const bool repeated = static_cast<double>(outages.count) >= thresholds.drain_outages;
  Finding finding =
      link_finding(FindingId::LinkFlap, repeated ? Severity::Critical : Severity::Warning, outages.device, outages.port,
                   fmt::format("lost its link {} in the last {}", times(outages.count),
                               format_duration(std::min(past.to - past.from, kPastDay))));
  finding.evidence = {"the last time at " + format_date_time(outages.last)};
  if (const Episode* seen = find_episode(past, FindingId::LinkFlap, outages))
    append(finding.evidence, seen->finding.evidence);
  finding.since = outages.first;
  finding.last_seen = outages.last;
  return {finding, finding, outages.last, true,
          static_cast<unsigned>(std::min<std::uint64_t>(outages.count, UINT32_MAX))};
}

void add_earlier(std::vector<Episode>& live, Episode earlier) {
  if (std::vector<std::string>& next = earlier.finding.next; earlier.finding.drain) {
    std::erase(next, next_steps("bundle", {}).front());
    add_steps(next, next_steps("bundle verify", {.here = {{"past", "yes"}}}));
  }
  const auto now =
      std::ranges::find_if(live, [&](const Episode& e) { return same_subject(e.finding, earlier.finding); });
  if (now == live.end()) {
    earlier.cleared = true;
    live.push_back(std::move(earlier));
    return;
  }
  if (earlier.finding.severity > now->finding.severity) now->finding = earlier.finding;
  now->finding.since = earlier.finding.since;
  now->finding.last_seen = now->latest.last_seen;
  now->times_raised = earlier.times_raised;
}

void add_large_totals(Review& live, const Thresholds& thresholds) {
  for (const DeviceActivity& activity : live.latest->devices) {
    for (const PortActivity& port : activity.ports) {
      if (port.port->role != PortRole::Data) continue;
      const auto note = [&](FindingId id, const std::string& what) {
        Finding finding = link_finding(id, Severity::Info, activity.device->name, port.port->number,
                                       what + " since its counters were last reset");
        finding.evidence = {"without a history, it is not known when"};
        finding.since = finding.last_seen = live.to;
        if (std::ranges::none_of(live.episodes, [&](const Episode& e) { return same_subject(e.finding, finding); }))
          live.episodes.push_back({finding, finding, live.to});
      };
      const Trend& downs = port[Signal::LinkDowns];
      if (downs.total > 0U && static_cast<double>(*downs.total) >= thresholds.old_link_downs)
        note(FindingId::LinkFlap,
             fmt::format("has lost its link {}{}", downs.saturated ? "at least " : "", times(*downs.total)));
      const std::uint64_t errors = count_link_errors([&](Signal s) { return port[s].total.value_or(0); }).local;
      if (errors > 0 && static_cast<double>(errors) >= thresholds.old_link_errors)
        note(FindingId::LinkErrors, "has had " + count_of(errors, "physical error"));
    }
  }
}

void add_history(Review& live, const Review& past, const Thresholds& thresholds) {
  for (Episode episode : past.episodes) {
    Finding& finding = episode.finding;
    // These stay raised for a time after their event, and it is the event whose age counts.
    if (episode.cleared && (finding.id == FindingId::FirmwareFault || finding.id == FindingId::PcieErrors))
      finding.last_seen = std::max(finding.since, finding.last_seen - from_seconds(thresholds.fault_seconds));
    if (still_counts(finding)) add_earlier(live.episodes, std::move(episode));
  }
  for (const Outages& outages : past.outages) {
    const bool is_present_outage = outages.count == 1 && find_episode(live, FindingId::LinkDown, outages) != nullptr;
    if (!is_present_outage) add_earlier(live.episodes, outage_episode(outages, past, thresholds));
  }
  live.from = std::min(live.from, past.from);
  live.samples += past.samples;
  live.gaps = past.gaps;
}

}  // namespace

void add_past_day(Review& live, const PastDay& past, const Thresholds& thresholds) {
  if (past.review) {
    add_history(live, *past.review, thresholds);
  } else {
    if (past.expected) live.gaps.push_back({past.from, live.from, past.why_unread});
    if (!past.verified_at) add_large_totals(live, thresholds);
  }
  sort_episodes(live.episodes);
}

}  // namespace rdmatop::analysis
