#include "analysis/doctor_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/next_steps.hpp"
#include "catalog/symptoms.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// How long before the first sample a line of the kernel log is still of interest.
constexpr Duration kKernelLogReach = 24h;

std::vector<OldCount> old_counts(const Assessment& assessment) {
  std::vector<OldCount> counts;
  for (const DeviceActivity& activity : assessment.devices) {
    const Device& device = *activity.device;
    const auto add = [&](std::optional<int> port, const std::vector<CounterTrend>& counters) {
      for (const auto& [counter, match, trend, ever_read] : counters) {
        if (match.spec == nullptr || !match.spec->signal || trend.saturated) continue;
        if (info_of(*match.spec->signal).kind != SignalKind::Serious) continue;
        const std::uint64_t recent = trend.recent.value_or(0);
        if (trend.total > recent) counts.push_back({device.name, port, counter->name, *trend.total - recent});
      }
    };
    if (!device.switchdev) add(std::nullopt, activity.counters);  // Otherwise they are the uplink's too.
    for (const PortActivity& port : activity.ports) add(port.port->number, port.counters);
    if (const auto aer = device.pci ? device.pci->aer : std::nullopt; aer && activity.aer.empty()) {
      if (aer->fatal > 0) counts.push_back({device.name, std::nullopt, "aer_dev_fatal", aer->fatal});
      if (aer->nonfatal > 0) counts.push_back({device.name, std::nullopt, "aer_dev_nonfatal", aer->nonfatal});
    }
    if (const auto failures = device.firmware.create_qp_failures; failures > activity.create_qp_failures) {
      counts.push_back({device.name, std::nullopt, "CREATE_QP/failed", *failures - activity.create_qp_failures});
    }
  }
  for (const auto& [reporter, first_seen, rose_at] : assessment.health) {
    if (reporter->errors > 0 && !rose_at)
      counts.push_back({reporter->device, std::nullopt, "devlink " + reporter->name + " errors", reporter->errors});
  }
  return counts;
}

/// A link that comes up is shown only after another event on its device, since every link does so at boot.
std::vector<KernelEvent> worth_showing(const std::vector<KernelEvent>& events, WallTime from) {
  std::vector<KernelEvent> shown;
  for (const KernelEvent& event : events) {
    const bool news =
        event.kind != KernelEventKind::LinkUp || std::ranges::count(shown, event.device, &KernelEvent::device) > 0;
    if (news && event.at >= from) shown.push_back(event);
  }
  return shown;
}

bool sets_exit_status(const Finding& finding, const std::vector<FindingId>& fail_on) {
  if (fail_on.empty()) return finding.severity >= Severity::Warning;
  // counter_saturated is never more than a note, so asking for it can only mean the note.
  return std::ranges::count(fail_on, finding.id) > 0 &&
         (finding.severity >= Severity::Warning || finding.id == FindingId::CounterSaturated);
}

/// The process and its cgroup may be gone, and another process may have its PID by now.
void drop_steps_for_a_live_job(Finding& finding) {
  const StepContext past{Adviser::Doctor, {{"past", "yes"}, {"device", finding.device}}};
  for (LikelyCause& cause : finding.causes) {
    if (cause.id != "memlock_limit" && cause.id != "cgroup_limit") continue;
    for (const std::string& command : cause.next) std::erase(finding.next, command);
    cause.next = next_steps(cause_named(cause.id).steps, past);
    add_steps(finding.next, cause.next);
  }
}

}  // namespace

DoctorReport make_doctor_report(Review review, bool recorded, const std::vector<FindingId>& fail_on, PastDay past,
                                const Thresholds& thresholds) {
  DoctorReport doctor{.review = recorded ? std::move(review) : as_of_now(std::move(review)), .recorded = recorded};
  Review& seen = doctor.review;
  seen.kernel_events = worth_showing(seen.kernel_events, seen.from - kKernelLogReach);
  if (!recorded) {
    doctor.old_counts = old_counts(*seen.latest);
    doctor.watched = seen.to - seen.from;
    add_past_day(seen, past, thresholds);
    doctor.past = std::move(past);
  }
  const WallTime watch_began = seen.to - doctor.watched;
  for (Episode& episode : seen.episodes) {
    if (recorded || episode.finding.last_seen < watch_began) drop_steps_for_a_live_job(episode.finding);
  }
  doctor.failed = std::ranges::any_of(
      seen.episodes, [&](const Episode& episode) { return sets_exit_status(episode.finding, fail_on); });
  return doctor;
}

Duration age_of(const Episode& episode, const Review& review) {
  return std::max(Duration{}, review.to - episode.finding.last_seen);
}

std::string drain_reason(const DoctorReport& doctor, const std::vector<FindingId>& fail_on) {
  std::vector<std::string> reasons;
  for (const Episode& episode : doctor.review.episodes) {
    const Finding& finding = episode.finding;
    const bool is_judged = info_of(finding.id).causes.all().front()->drain;
    const bool drains = finding.drain || (!is_judged && !fail_on.empty() && !finding.pid && !finding.fabric_fault);
    if (!drains || !sets_exit_status(finding, fail_on)) continue;
    std::string reason(name_of(finding.id));
    if (!finding.device.empty()) reason += " " + printable(finding.device);
    if (episode.cleared) reason += fmt::format(" ({} ago)", format_duration(age_of(episode, doctor.review)));
    if (std::ranges::count(reasons, reason) == 0) reasons.push_back(std::move(reason));
  }
  return join(reasons, ", ");
}

}  // namespace rdmatop::analysis
