#include "triage/reasoning/verdict.hpp"

#include <algorithm>

#include "catalog/verbs_codes.hpp"
#include "core/text.hpp"
#include "triage/reasoning/job_context.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

/// The names that the lines give. A launcher's label may differ from the host's own name, so it only stands in.
NameSet named_hosts(const Incident& incident) {
  NameSet hosts;
  for (const LogEvent& each : incident.primary()) hosts.insert(each.facts().host);
  hosts.erase("");
  for (const LogEvent& each : incident.primary()) {
    if (each.facts().host.empty() && !each.facts().label.empty() && !is_task_number(each.facts().label) &&
        !is_address(each.host) &&
        (!incident.first().facts().prefixed || incident.host_map().hosts().contains(each.host))) {
      hosts.insert(each.host);
    }
  }
  if (!hosts.empty()) return hosts;
  // The attempts before the last one are the same call failing.
  const bool was_retried =
      incident.first().facts().role == Role::SocketError || incident.failure() == FailureClass::QpModifyFailed;
  for (const Group& group : incident.logs().groups(Role::Retry)) {
    if (was_retried && group.facts.failure == incident.failure()) hosts.insert(group.facts.host);
  }
  return hosts;
}

/// A line that was cut short lacks a code, or has only its first digits.
void fill_codes(const Incident& incident, Verdict& verdict) {
  const Facts& first = incident.first().facts();
  verdict.status = first.status;
  verdict.vendor_error = first.vendor_error;
  verdict.errno_value = first.errno_value;
  for (const LogEvent& each : incident.primary()) {
    const Facts& facts = each.facts();
    if (!verdict.status) verdict.status = facts.status;
    if (!verdict.errno_value) verdict.errno_value = facts.errno_value;
    if (facts.status != verdict.status || !facts.vendor_error) continue;
    if (!verdict.vendor_error ||
        std::to_string(*facts.vendor_error).starts_with(std::to_string(*verdict.vendor_error))) {
      verdict.vendor_error = facts.vendor_error;
    }
  }
  const std::deque<Group>& stray = incident.logs().groups(Role::StrayErrno);
  if (!verdict.errno_value && first.role == Role::FailedCall && !first.prefixed && !stray.empty()) {
    verdict.errno_value = stray.front().facts.errno_value;
  }
}

void fill_primary(const Incident& incident, Verdict& verdict) {
  NameSet peers;
  NameSet devices;
  for (const LogEvent& each : incident.primary()) {
    peers.insert(each.facts().peer);
    devices.insert({each.facts().device, each.facts().other_device});
  }
  verdict.peers = sorted_names(peers);
  // Who prints a flush says nothing about who failed.
  if (verdict.failure != FailureClass::FlushOnly) {
    verdict.hosts = sorted_names(named_hosts(incident));
    verdict.devices = sorted_names(devices);
  }
  fill_codes(incident, verdict);
  verdict.first_error = incident.cite(incident.first());
  verdict.first_error_text = trim(incident.first().group->text);
  verdict.failed_at = incident.first().at;
}

Severity severity_of(const Incident& incident) {
  if (incident.primary().empty()) return Severity::Info;
  if (incident.failure() == FailureClass::NotRdma || incident.failure() == FailureClass::NoRdmaDevice)
    return Severity::Warning;
  if (incident.failure() != FailureClass::AsyncEvent) return Severity::Critical;
  const auto is_serious = [](const LogEvent& each) {
    const EventInfo* event = find_event(each.facts().event.value_or(-1));
    return event != nullptr && breaks_qps(event->effect);
  };
  return std::any_of(incident.primary().begin(), incident.primary().end(), is_serious) ? Severity::Critical
                                                                                       : Severity::Warning;
}

}  // namespace

Status require_relevant_lines(const LogSummary& logs) {
  const auto is_relevant = [](const LogInput& input) { return input.relevant; };
  if (std::any_of(logs.inputs.begin(), logs.inputs.end(), is_relevant)) return {};
  const std::string problems = logs.inputs.empty() ? "There are no files." : join(describe_inputs(logs.inputs), " ");
  return Error{"nothing to judge. " + problems,
               "give the job's stdout and stderr; NCCL prints nothing unless NCCL_DEBUG is WARN or INFO"};
}

Verdict find_verdict(const Incident& incident, std::optional<WallTime> at) {
  Verdict verdict{.failure = incident.failure(),
                  .severity = severity_of(incident),
                  .job_failed = !incident.primary().empty(),
                  .inputs = incident.logs().inputs};
  if (verdict.job_failed) fill_primary(incident, verdict);
  if (at) verdict.failed_at = at;
  verdict.phase = find_phase(incident);
  verdict.onset = find_onset(incident);
  verdict.suspects = find_suspects(incident, verdict.onset);
  return verdict;
}

void describe_verdict(const Incident& incident, Verdict& verdict) {
  verdict.timeline = make_timeline(incident, verdict.suspects);
  verdict.folded = fold_lines(incident);
  verdict.summary = summarise(incident, verdict);
  verdict.explanation = explain_failure(incident, verdict);
  verdict.notes = setting_notes(incident);
  for (std::string& note : caveats(incident, verdict)) verdict.notes.push_back(std::move(note));
  add_advice(incident, verdict);
}

}  // namespace rdmatop::triage
