#include "diagnosis/host_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "catalog/signals.hpp"
#include "catalog/verbs_codes.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::diagnosis {
namespace {

constexpr std::size_t kMaxHostsAsked = 6;
constexpr Duration kWindowMargin = 2min;

bool is_loss_of_path(FailureClass failure) {
  return failure != FailureClass::NoRdmaDevice && info_of(failure).causes.has("link_fault");
}

/// Only a finding whose cause is on its own host counts: a host that times out on a dead peer has findings too.
bool can_cause(FindingId id, FailureClass failure) {
  const Cause& cause = *info_of(id).causes.all().front();
  return (cause.site == FaultSite::Host || cause.site == FaultSite::Job) && info_of(failure).causes.has(cause.id);
}

struct Observation {
  std::string device;
  std::string text;
  bool is_cause = false;
};

void observe_device(const std::string& name, const DeviceHistory& device, const JobFailure& job,
                    std::vector<Observation>& seen) {
  const FailureClass failure = job.failure;
  const auto add = [&](const std::string& text, bool is_cause) {
    seen.push_back({name, host_and_device(name, text), is_cause});
  };
  if (device.port_went_down) add("had a port go down", is_loss_of_path(failure));
  for (const auto& [signal, increase] : device.increases) {
    const bool is_cause =
        signal == Signal::QpCreateErrors
            ? is_creation(failure)
            : (signal == Signal::LinkDowns || signal == Signal::PauseStorms) && is_loss_of_path(failure);
    if (increase > 0) add(fmt::format("{} rose by {}", name_of(signal), format_count(increase)), is_cause);
  }
  for (const FindingId id : device.findings)
    add(fmt::format("had the finding {}", name_of(id)), can_cause(id, failure));
  if (is_creation(failure) && device.peak_qps) {
    const std::uint64_t limit = device.qp_limit.value_or(0);
    add(fmt::format("held up to {}{}", count_of(*device.peak_qps, "QP"),
                    limit == 0 ? "" : " of " + format_count(limit)),
        limit != 0 &&
            static_cast<double>(*device.peak_qps) >= static_cast<double>(limit) * job.thresholds.ceiling_warning);
  }
}

/// Whether the readings that would show a cause were there to be seen.
bool could_have_shown(const HostHistory& history, const Suspect& suspect, const JobFailure& job) {
  if (suspect.reason == SuspectReason::DiedFirst || job.failure == FailureClass::NotRdma) return false;
  if (job.failed_at && history.last_seen < *job.failed_at - job.onset.value_or(Onset{}).at_least) return false;
  return std::any_of(history.devices.begin(), history.devices.end(), [&](const auto& entry) {
    const auto& [name, device] = entry;
    if (!suspect.device.empty() && name != suspect.device) return false;
    return is_creation(job.failure) ? device.peak_qps.has_value() : is_loss_of_path(job.failure) && device.link_watched;
  });
}

struct CheckedHost {
  HostCheck check;
  std::string device;  ///< The one that shows a cause.
};

CheckedHost check_host(const HostHistory& history, const Suspect& suspect, bool suspected, const JobFailure& job) {
  std::vector<Observation> seen;
  if (history.unreachable) {
    seen.push_back({"", fmt::format("its exporter stopped answering after {}", format_clock(history.last_seen)),
                    is_loss_of_path(job.failure)});
  }
  for (const auto& [name, device] : history.devices) observe_device(name, device, job, seen);
  for (Observation& each : seen)
    each.is_cause &= suspect.device.empty() || each.device.empty() || each.device == suspect.device;
  std::stable_partition(seen.begin(), seen.end(), [](const Observation& each) { return each.is_cause; });

  constexpr std::size_t kMaxObservations = 12;
  CheckedHost checked{{.host = suspect.host, .summary = "nothing there explains the failure"}};
  for (const Observation& each : std::span(seen).first(std::min(seen.size(), kMaxObservations))) {
    checked.check.observations.push_back(each.text);
  }
  if (!seen.empty() && seen.front().is_cause) {
    checked.check.result = CheckResult::Confirms;
    checked.check.summary = seen.front().text;
    checked.device = seen.front().device;
  } else if (suspected && could_have_shown(history, suspect, job)) {
    checked.check.result = CheckResult::Weakens;
    checked.check.summary = is_creation(job.failure) ? "no limit was near in any sample"
                                                     : "its link stayed up, and nothing there explains the failure";
  }
  return checked;
}

/// The suspects; without any, the ends of the failed connections if they are few.
std::vector<Suspect> hosts_to_ask(const JobFailure& job, const EvidenceSource& source,
                                  const std::vector<Suspect>& suspects) {
  std::vector<Suspect> asked;
  std::copy_if(suspects.begin(), suspects.end(), std::back_inserter(asked),
               [](const Suspect& s) { return !s.host.empty(); });
  if (const auto sole = source.sole_host()) {
    std::erase_if(asked, [&](const Suspect& each) { return each.host != *sole; });
    return asked.empty() ? std::vector<Suspect>{{*sole}} : asked;
  }
  if (!asked.empty()) return asked;
  for (const std::string_view host :
       job.ends.size() > kMaxHostsAsked ? NameSet{job.first.reporter, job.first.peer} : job.ends) {
    if (!host.empty()) asked.push_back({std::string(host)});
  }
  std::ranges::sort(asked, natural_less, &Suspect::host);
  return asked;
}

void rerank(std::vector<Suspect>& suspects, const std::vector<HostCheck>& checks) {
  const auto support = [&](const Suspect& suspect) {
    int sum = 0;
    for (const HostCheck& each : checks) {
      if (each.host == suspect.host)
        sum += each.result == CheckResult::Confirms ? 2 : each.result == CheckResult::Weakens ? -1 : 0;
    }
    return sum;
  };
  std::stable_sort(suspects.begin(), suspects.end(),
                   [&](const Suspect& a, const Suspect& b) { return support(a) > support(b); });
}

}  // namespace

std::optional<TimeWindow> window_of(const JobFailure& job) {
  if (!job.failed_at) return {};
  return TimeWindow{*job.failed_at - job.onset.value_or(Onset{}).at_most - kWindowMargin,
                    *job.failed_at + kWindowMargin};
}

HostCheck unavailable(const EvidenceSource& source, const Error& why) {
  return {.source = source.kind(),
          .result = CheckResult::Unavailable,
          .summary = why.hint.empty() ? why.message : why.message + "; " + why.hint};
}

void check_hosts(const JobFailure& job, EvidenceSource& source, std::vector<Suspect>& suspects,
                 std::vector<HostCheck>& checks) {
  const std::vector<Suspect> asked = hosts_to_ask(job, source, suspects);
  if (asked.empty()) checks.push_back(unavailable(source, {"the logs name no host to ask about"}));
  std::vector<Suspect> revealed;
  for (const Suspect& each : asked) {
    const auto history = source.history_of(each.host, window_of(job));
    if (!history) {
      checks.push_back(unavailable(source, history.error()));
      break;
    }
    const auto suspected =
        std::find_if(suspects.begin(), suspects.end(), [&](const Suspect& s) { return s.host == each.host; });
    CheckedHost checked = *history ? check_host(**history, each, suspected != suspects.end(), job)
                                   : CheckedHost{{.host = each.host,
                                                  .result = CheckResult::Unavailable,
                                                  .summary = "no samples of it from that time"}};
    HostCheck& told = checked.check;
    told.source = source.kind();
    if (told.result == CheckResult::Confirms && suspected != suspects.end()) {
      if (suspected->device.empty() && is_plain_name(checked.device)) suspected->device = checked.device;
    } else if (told.result == CheckResult::Confirms &&
               (job.ends.contains(each.host) || job.job_hosts.contains(each.host))) {
      revealed.push_back({each.host, is_plain_name(checked.device) ? checked.device : "", SuspectReason::Counters,
                          "around the time of the failure, " + told.summary});
    } else if (told.result == CheckResult::Confirms) {
      told.result = CheckResult::Inconclusive;
      told.summary = "the logs do not mention this host";
    }
    checks.push_back(std::move(told));
  }
  if (revealed.size() == 1 && suspects.empty()) suspects = revealed;
  rerank(suspects, checks);
}

}  // namespace rdmatop::diagnosis
