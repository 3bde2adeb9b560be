#include "triage/reasoning/verdict.hpp"

#include <algorithm>
#include <functional>

#include "core/text.hpp"
#include "diagnosis/host_checks.hpp"
#include "triage/reasoning/job_context.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

/// The names that the lines give. A launcher's label may differ from the host's own name, so it only stands in.
NameSet named_hosts(const Incident& incident) {
  const Facts& first = facts_of(incident.first());
  NameSet hosts;
  for (const JobEvent* each : incident.primary()) {
    const Facts& facts = facts_of(*each);
    const bool has_label = !facts.label.empty() && !is_task_number(facts.label) && !is_address(each->host);
    if (!facts.host.empty()) {
      hosts.insert(facts.host);
    } else if (facts.from_kernel) {
      if (!each->host.empty()) hosts.insert(each->host);
    } else if (has_label && (!first.prefixed || incident.host_map().hosts().contains(each->host))) {
      hosts.insert(each->host);
    }
  }
  if (!hosts.empty()) return hosts;
  // The attempts before the last one are the same call failing.
  const bool was_retried = first.role == Role::SocketError || incident.failure() == FailureClass::QpModifyFailed;
  for (const Group& group : incident.logs().groups(Role::Retry)) {
    if (was_retried && group.facts.failure == incident.failure()) hosts.insert(group.facts.host);
  }
  return hosts;
}

void fill_primary(const Incident& incident, Verdict& verdict) {
  NameSet peers;
  NameSet devices;
  for (const JobEvent* each : incident.primary()) {
    const Facts& facts = facts_of(*each);
    peers.insert(facts.peer);
    devices.insert({facts.device, facts.other_device});
  }
  verdict.peers = sorted_names(peers);
  // Who prints a flush says nothing about who failed.
  if (verdict.failure != FailureClass::FlushOnly) {
    verdict.hosts = sorted_names(named_hosts(incident));
    verdict.devices = sorted_names(devices);
  }
  verdict.status = incident.codes().status;
  verdict.vendor_error = incident.codes().vendor_error;
  verdict.errno_value = incident.codes().errno_value;
  verdict.first_error = incident.evidence().cite(incident.first());
  verdict.first_error_text = trim(group_of(incident.first()).text);
  // A line of the kernel or of libibverbs shows no stack, but the job's other errors may.
  for (const JobEvents& events : {JobEvents{&incident.first()}, incident.primary(), incident.evidence().events}) {
    for (const JobEvent* each : events) {
      if (verdict.stack == nullptr && !facts_of(*each).from_kernel) verdict.stack = stack_of(group_of(*each).text);
    }
  }
  verdict.failed_at = incident.first().when.at;
  // Of Slurm's two lines on a failed node, only the second has a time.
  for (const JobEvent* each : of_kind(incident.primary(), EventKind::NodeFailure)) {
    if (!verdict.failed_at) verdict.failed_at = each->when.at;
  }
}

Severity severity_of(const Incident& incident) {
  using enum EventKind;
  if (incident.primary().empty()) return incident.hang().hung ? Severity::Warning : Severity::Info;
  if (incident.failure() == FailureClass::NotRdma || incident.failure() == FailureClass::NoRdmaDevice)
    return Severity::Warning;
  const bool is_mild = incident.failure() == FailureClass::AsyncEvent &&
                       of_kind(incident.primary(), LinkDown, AdapterFailure, QueueError).empty();
  return is_mild ? Severity::Warning : Severity::Critical;
}

EndedBy ending_of(const Incident& incident) {
  const EndedBy by = incident.ending().by;
  if (by != EndedBy::Hang && by != EndedBy::Error && by != EndedBy::Unknown) return by;
  // The other ranks wait for one that has died.
  const std::vector<Suspect>& suspects = incident.diagnosis().suspects;
  if (!suspects.empty() && suspects.front().reason == SuspectReason::DiedFirst) return EndedBy::Error;
  return incident.hang().hung ? EndedBy::Hang : by;
}

/// The ends of the connections that failed first, or the hosts of a small job that hung.
std::vector<std::string> candidates_in(const Incident& incident) {
  const JobEvents& first = incident.diagnosis().first_failures;
  if (first.empty())
    return incident.hang().hung ? sorted_names(incident.host_map().hosts()) : std::vector<std::string>();
  const diagnosis::FailedPaths paths = paths_of(first);
  NameSet ends = hosts_of(first);
  ends.merge(peers_of(first));
  std::vector<std::string> hosts = sorted_names(ends);
  std::ranges::stable_sort(hosts, std::greater(),
                           [&](const std::string& host) { return paths.end_of(host)->others(); });
  return hosts;
}

}  // namespace

Status require_relevant_lines(const LogSummary& logs) {
  const auto is_relevant = [](const LogInput& input) { return input.relevant; };
  if (std::any_of(logs.inputs.begin(), logs.inputs.end(), is_relevant)) return {};
  if (logs.inputs.empty())
    return Error{"nothing to judge. There are no files.", "give the job's logs, or their folder"};
  const std::string problems = join(describe_inputs(logs.inputs), " ");
  const auto is_unread = [](const LogInput& input) {
    return input.state == InputState::Unreadable || input.state == InputState::Partial;
  };
  if (std::ranges::all_of(logs.inputs, is_unread)) return Error{"nothing to judge. " + problems};
  return Error{"nothing to judge. " + problems,
               "give the job's stdout and stderr; NCCL prints nothing unless NCCL_DEBUG is WARN or INFO"};
}

Verdict find_verdict(const Incident& incident, std::optional<WallTime> at) {
  Verdict verdict{.failure = incident.failure(),
                  .severity = severity_of(incident),
                  .job_failed = !incident.primary().empty() || incident.hang().hung,
                  .ended_by = ending_of(incident),
                  .phase = incident.evidence().phase,
                  .suspects = incident.diagnosis().suspects};
  if (!incident.primary().empty()) fill_primary(incident, verdict);
  if (at) verdict.failed_at = at;
  // Other stacks have their own timeouts.
  const bool is_nccl = verdict.stack == nullptr || verdict.stack == &nccl_stack();
  if (verdict.failure == FailureClass::RetryExceeded && is_nccl) verdict.onset = retry_time(incident.logs());
  return verdict;
}

diagnosis::JobFailure failure_of(const Incident& incident, const Verdict& verdict) {
  diagnosis::JobFailure job{.failure = verdict.failure,
                            .failed_at = verdict.failed_at,
                            .onset = verdict.onset,
                            .ends = hosts_of(incident.primary()),
                            .job_hosts = incident.host_map().hosts(),
                            .candidates = candidates_in(incident),
                            .errno_value = verdict.errno_value};
  job.ends.merge(peers_of(incident.primary()));
  if (incident.primary().empty()) return job;
  job.first = {.reporter = incident.first().host, .peer = incident.first().peer};
  if (const auto wait = watchdog_wait(incident.logs()); wait && incident.first().kind == EventKind::Watchdog) {
    // The watchdog counts from when the collective was enqueued, which may be a little before or after the fault.
    job.hang = true;
    job.onset = Onset{std::max<Duration>(*wait - 1min, 0s), *wait + 1min};
  }
  // Slurm gives up on a node after five minutes.
  if (incident.first().kind == EventKind::NodeFailure) job.onset = Onset{0s, 6min};
  return job;
}

void describe_verdict(const Incident& incident, Verdict& verdict) {
  verdict.inputs = incident.logs().all().inputs;
  verdict.timeline = make_timeline(incident, verdict.suspects);
  verdict.folded = fold_lines(incident);
  add_advice(incident, window_of(failure_of(incident, verdict)), verdict);
  verdict.summary = headline(incident, verdict);
  verdict.explanation = explain_failure(incident, verdict);
  verdict.notes = setting_notes(incident);
  for (std::string& note : caveats(incident, verdict)) verdict.notes.push_back(std::move(note));
}

}  // namespace rdmatop::triage
