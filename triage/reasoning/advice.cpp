#include <cerrno>

#include "catalog/next_steps.hpp"
#include "core/text.hpp"
#include "triage/reasoning/job_context.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

CauseList causes_outside_rdma(const Facts& facts) {
  if (facts.subject.starts_with("shared memory")) return "shared_memory_full";
  if (facts.subject.starts_with("GPU") || facts.subject.starts_with("CUDA")) return "gpu_error";
  switch (facts.role) {
    case Role::ProcessError:
    case Role::Killed: return "process_died";
    case Role::Disagreement: return "ranks_disagree";
    case Role::SocketError: return "socket_unreachable";
    case Role::Watchdog: return "rank_hung";
    case Role::Warning: return {};
    default: return "earlier_error";
  }
}

CauseList causes_of_retry_exceeded(const Incident& incident, const Verdict& verdict) {
  const LogEvent& first = incident.first();
  if (!first.host.empty() && first.host == first.peer.host) return "no_route";
  if (verdict.phase == JobPhase::StartUp) return "no_route wrong_gid mtu_mismatch";
  if (!verdict.suspects.empty()) return "link_fault process_died adapter_failure";
  if (verdict.phase == JobPhase::MidRun) return "peer_down fabric_loss";
  return info_of(verdict.failure).causes;
}

/// From the most specific evidence there is: the suspect's own error, then the errno, the status, the event, the class.
CauseList causes_of(const Incident& incident, const Verdict& verdict) {
  const Facts& facts = incident.first().facts();
  if (!verdict.suspects.empty()) {
    const Suspect& top = verdict.suspects.front();
    if (top.reason == SuspectReason::DiedFirst) return "process_died";
    if (top.reason == SuspectReason::PortEvent) return rdmatop::causes_of(incident.worst_event_on(top.host));
    if (top.reason == SuspectReason::Rail) return "switch_fault";
  }
  if (verdict.failure == FailureClass::NotRdma) return causes_outside_rdma(facts);
  if (verdict.failure == FailureClass::RetryExceeded) return causes_of_retry_exceeded(incident, verdict);
  if (const ErrnoMeaning* meaning = errno_meaning(verdict.failure, verdict.errno_value)) return meaning->causes;
  if (const StatusInfo* status = find_status(verdict.status.value_or(-1))) return status->causes();
  if (const EventInfo* event = find_event(facts.event.value_or(-1))) return rdmatop::causes_of(event->effect);
  return info_of(verdict.failure).causes;
}

StepValues values_of(std::string_view host, std::string_view device, const std::optional<Citation>& line = {}) {
  StepValues values{{"host", is_plain_name(host) ? std::string(host) : ""},
                    {"device", is_plain_name(device) ? std::string(device) : ""}};
  if (line && line->file != "stdin") {
    values["file"] = line->file.starts_with('/') ? line->file : "./" + line->file;
    values["line"] = std::to_string(line->line);
  }
  return values;
}

StepValues job_values(const Incident& incident, const Verdict& verdict) {
  const Facts& facts = incident.first().facts();
  const analysis::NcclJob nccl = nccl_settings(incident.logs());
  const auto above_one = [](std::uint64_t count) { return count > 1 ? std::to_string(count) : ""; };
  StepValues values{{"peer_ip", is_address(facts.peer) ? canonical_address(facts.peer) : ""},
                    {"no_dma_buf", verdict.errno_value == EOPNOTSUPP ? "yes" : ""},
                    {"qps_per_connection", above_one(nccl.qps_per_connection)},
                    {"channels_per_peer", above_one(nccl.channels_per_peer)}};
  if (const auto shape = job_shape(incident.logs())) {
    values.insert({{"nodes", std::to_string(shape->nodes)},
                   {"procs", std::to_string(shape->procs)},
                   {"nics", std::to_string(shape->nics)}});
  }
  return values;
}

/// The two ends of the first error; or the top suspect, and the end that is not it.
StepContext context_of(const Incident& incident, const Verdict& verdict) {
  const LogEvent& first = incident.first();
  const bool is_own_error = verdict.failure == FailureClass::NotRdma && first.facts().role != Role::PeerGone;
  StepContext context{Adviser::Triage,
                      values_of(first.host, verdict.devices.size() == 1 ? verdict.devices[0] : first.facts().device,
                                is_own_error ? verdict.first_error : std::nullopt)};
  if (info_of(verdict.failure).involves_peer && !first.peer.host.empty()) {
    context.peer = values_of(first.peer.host, first.peer.device);
  }
  const Suspect top = verdict.suspects.empty() ? Suspect() : verdict.suspects.front();
  if (!top.host.empty() && !(top.host == first.host && top.reason == SuspectReason::OnlyReporter)) {
    if (top.host != first.host) context.peer = context.here;
    context.here = values_of(top.host, top.device, top.reason == SuspectReason::DiedFirst ? top.cause : std::nullopt);
  }
  context.here.merge(job_values(incident, verdict));
  return context;
}

std::vector<std::string> steps_for(const Suspect& suspect) {
  const bool died = suspect.reason == SuspectReason::DiedFirst;
  StepContext context{Adviser::Triage, values_of(suspect.host, suspect.device, died ? suspect.cause : std::nullopt)};
  if (suspect.lid) context.here["lid"] = std::to_string(*suspect.lid);
  if (suspect.host.empty()) return next_steps("lid_owner", context);
  if (suspect.reason == SuspectReason::OnlyReporter) return {};
  return next_steps(died ? "read_line kernel_log" : "doctor kernel_log", context);
}

std::string hosts_to_exclude(const Verdict& verdict) {
  std::vector<std::string> hosts;
  for (const Suspect& suspect : verdict.suspects) {
    const bool host_at_fault =
        suspect.reason != SuspectReason::OnlyReporter && suspect.reason != SuspectReason::DiedFirst;
    if (host_at_fault && is_plain_name(suspect.host) && !is_address(suspect.host)) hosts.push_back(suspect.host);
  }
  return verdict.failure == FailureClass::NotRdma ? "" : join(hosts, ",");
}

}  // namespace

void add_advice(const Incident& incident, Verdict& verdict) {
  if (incident.primary().empty()) {
    verdict.next = next_steps("job_hosts", {});
    return;
  }
  StepContext context = context_of(incident, verdict);
  const Facts& facts = incident.first().facts();
  const std::string why = verdict.suspects.empty() ? title_with_codes(facts) : verdict.suspects.front().why;
  // Logs alone never rule out every rival.
  verdict.causes = likely_causes(causes_of(incident, verdict), context, why, Confidence::Medium);

  for (const Suspect& suspect : verdict.suspects) add_steps(verdict.next, steps_for(suspect));
  if (verdict.failure != FailureClass::NotRdma && verdict.suspects.empty()) {
    add_steps(verdict.next, next_steps("both_doctors", context));
  }
  add_steps(verdict.next, verdict.causes.empty() ? next_steps("read_line", context) : next_steps(verdict.causes));
  context.here["hosts"] = hosts_to_exclude(verdict);
  add_steps(verdict.next, next_steps("exclude_hosts", context));
  if (verdict.next.empty() ||
      (verdict.suspects.empty() && (names_no_cause(facts.role) || incident.first().host.empty()))) {
    add_steps(verdict.next, next_steps("full_logs", context));
  }
}

}  // namespace rdmatop::triage
