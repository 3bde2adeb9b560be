#include <fmt/core.h>

#include <algorithm>

#include "catalog/drivers.hpp"
#include "catalog/verbs_codes.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "triage/reasoning/job_context.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

std::string on_hosts(const LogEvents& log_events) {
  const std::string who = name_or_count(hosts_of(log_events));
  return who.empty() ? who : " on " + who;
}

std::string suspect_name(const Suspect& suspect) {
  if (suspect.host.empty() && suspect.lid) return fmt::format("the port with LID {}", *suspect.lid);
  return host_and_device(suspect.host, suspect.device);
}

/// "lost its link"
std::string_view event_text(const Incident& incident, const Suspect& suspect) {
  const EventEffect worst = incident.worst_event_on(suspect.host);
  if (worst == EventEffect::Adapter) return "had an adapter failure";
  return worst == EventEffect::Link ? "lost its link" : "had its addresses changed";
}

NameSet reporters_of(const Incident& incident, const Suspect& suspect) {
  NameSet reporters;
  for (const LogEvent& each : incident.primary()) {
    if (each.peer.host == suspect.host && !each.host.empty() && each.host != suspect.host) reporters.insert(each.host);
  }
  return reporters;
}

std::string what_followed(const Incident& incident, const Suspect& suspect) {
  LogEvents others = incident.primary();
  std::erase_if(others, [&](const LogEvent& each) { return each.host == suspect.host; });
  const NameSet reporters = reporters_of(incident, suspect);
  if (incident.failure() == FailureClass::RetryExceeded && !reporters.empty()) {
    return fmt::format("{} timed out sending to it",
                       reporters.size() > 2 ? count_of(reporters.size(), "other host") : name_or_count(reporters));
  }
  return fmt::format("then came \"{}\"{}", title_of(incident.first().facts()), on_hosts(others));
}

std::string summary_with(const Incident& incident, const Suspect& suspect) {
  const std::string name = suspect_name(suspect);
  const std::string title = title_of(incident.first().facts());
  switch (suspect.reason) {
    case SuspectReason::PortEvent:
      if (incident.failure() == FailureClass::AsyncEvent)
        return fmt::format("{} {}", name, event_text(incident, suspect));
      return fmt::format("{} {}, and {}", name, event_text(incident, suspect), what_followed(incident, suspect));
    case SuspectReason::DiedFirst:
      return fmt::format("a process on {} failed first for another reason, and {}", name,
                         what_followed(incident, suspect));
    case SuspectReason::CommonPeer:
      if (incident.failure() == FailureClass::RetryExceeded && !reporters_of(incident, suspect).empty()) {
        return fmt::format("{} stopped answering, and {}", name, what_followed(incident, suspect));
      }
      return fmt::format("{}{}, with {} as the common end", title, on_hosts(incident.primary()), name);
    case SuspectReason::Silent: return fmt::format("{} went silent, and {}", name, what_followed(incident, suspect));
    case SuspectReason::Rail: return fmt::format("{}{}, all on the {} rail", title, on_hosts(incident.primary()), name);
    case SuspectReason::Counters:
      return fmt::format("{}{}; the counters point to {}", title, on_hosts(incident.primary()), name);
    case SuspectReason::OnlyReporter: break;
  }
  return {};
}

bool cause_is_elsewhere(Role role) {
  return role == Role::Flush || role == Role::Watchdog || role == Role::PeerGone || role == Role::FollowOn;
}

std::string vendor_error_text(const Verdict& verdict) {
  const std::uint32_t code = *verdict.vendor_error;
  const std::string number = fmt::format("Vendor error {} ({:#x})", code, code);
  // udev renames mlx5 devices after their bus address, but other vendors' drivers keep their own names.
  for (const std::string& device : verdict.devices) {
    const std::string_view driver = driver_by(&DriverTraits::device_names, device);
    if (!driver.empty() && !traits_of(driver).mellanox) {
      return fmt::format("{} is in the numbering of {}'s vendor, which is not known here.", number, device);
    }
  }
  const VendorErrorInfo* known = find_vendor_error(code);
  if (known == nullptr || (known->status && known->status != verdict.status))
    return number + " has no published meaning.";
  return fmt::format("{}, on NVIDIA NICs: {}.", number, known->meaning);
}

std::string onset_text(const Onset& onset, const std::optional<WallTime>& failed_at) {
  const std::string when = failed_at ? fmt::format(", so between {} and {}", format_clock(*failed_at - onset.at_most),
                                                   format_clock(*failed_at - onset.at_least))
                                     : "";
  return fmt::format("The peer stopped answering {} to {} before the first error{} (from {}).",
                     format_duration(onset.at_least), format_duration(onset.at_most), when, onset.basis);
}

std::string_view phase_text(const Verdict& verdict) {
  if (verdict.failure == FailureClass::RetryExceeded) {
    if (verdict.phase == JobPhase::StartUp) {
      return "It failed at start-up, so the path probably never worked: suspect the GID index, the traffic class, "
             "routing between rails or the MTU before the hardware.";
    }
    if (verdict.phase == JobPhase::MidRun) {
      return "It failed in the middle of the run, so the path had worked: suspect a link, a host or a process before "
             "the settings.";
    }
  } else if (is_creation(verdict.failure) || verdict.failure == FailureClass::QpModifyFailed) {
    if (verdict.phase == JobPhase::StartUp) return "It failed at start-up, which points to a limit or a setting.";
    if (verdict.phase == JobPhase::MidRun) {
      return "It failed in the middle of the run: NCCL connects peers on first use, as at the first checkpoint, or "
             "something leaks.";
    }
  }
  return {};
}

std::string_view other_failure_text(Role role) {
  switch (role) {
    case Role::ProcessError: return "The failure is in the process or its host, not in the network.";
    case Role::Killed: return "A process or its host died, and no RDMA error came before.";
    case Role::Disagreement:
      return "The ranks disagree on the size or order of a collective, or on their settings. That is a fault of the "
             "program or its launch, not of the fabric.";
    case Role::SocketError:
      return "NCCL's TCP side channel failed, not RDMA: the peer's process is gone, or a firewall or the wrong "
             "NCCL_SOCKET_IFNAME is in the way.";
    case Role::PeerGone: return "Another process exited first. Its own log has the reason.";
    case Role::Watchdog:
      return "A collective never finished: a rank hung, died or called something else, or a network error went "
             "unlogged. Fetch the logs of every rank, above all those that report no timeout.";
    case Role::Warning: return "rdmatop does not know this message. Read it in the log.";
    default: return "These errors only repeat an earlier one, which NCCL prints when NCCL_DEBUG is WARN or INFO.";
  }
}

std::string no_suspect_text(const Incident& incident) {
  const NameSet hosts = hosts_of(incident.primary());
  const NameSet peers = peers_of(incident.primary());
  if (hosts.size() == 1 && hosts == peers) return "Both ends are on one host, so its NICs cannot reach each other.";
  if (hosts.size() <= 2 && peers.size() <= 2) {
    return "No single host stands out: it may be either end of the connection, or the fabric between them.";
  }
  if (hosts.size() <= 1) return "No single host stands out: the logs of the peers are needed to tell.";
  return "No single host stands out: the errors are spread over many, which points to the fabric or a shared setting.";
}

std::string input_problems(const std::vector<LogInput>& inputs, InputState state, std::string_view what) {
  constexpr std::size_t kNamed = 3;
  std::vector<std::string> named;
  std::size_t count = 0;
  for (const LogInput& input : inputs) {
    if (input.state != state || ++count > kNamed) continue;
    named.push_back(input.problem.empty() ? input.path : fmt::format("{} ({})", input.path, input.problem));
  }
  if (count > kNamed) named.push_back(fmt::format("{} more", format_count(count - kNamed)));
  return count == 0 ? "" : fmt::format("{}: {}.", what, join(named, ", "));
}

}  // namespace

std::string summarise(const Incident& incident, const Verdict& verdict) {
  if (incident.primary().empty()) return "these logs show no failure";
  if (!verdict.suspects.empty()) {
    if (std::string told = summary_with(incident, verdict.suspects.front()); !told.empty()) return told;
  }
  const Facts& facts = incident.first().facts();
  std::string summary = title_of(facts) + on_hosts(incident.primary());
  if (verdict.errno_value) summary += ": " + errno_text(*verdict.errno_value);
  if (cause_is_elsewhere(facts.role)) return summary + "; the cause is not in these logs";
  const bool surely_not_rdma = verdict.failure == FailureClass::NotRdma && facts.role != Role::Warning;
  return surely_not_rdma ? summary + "; this is not an RDMA failure" : summary;
}

std::vector<std::string> explain_failure(const Incident& incident, const Verdict& verdict) {
  if (incident.primary().empty())
    return {"That does not prove that the network is healthy: a job can hang or run slowly and log nothing."};
  const Facts& facts = incident.first().facts();
  std::vector<std::string> lines;
  if (const StatusInfo* status = find_status(verdict.status.value_or(-1))) {
    lines.push_back(fmt::format("Status {} (IBV_WC_{}): {}", status->status, status->name, status->meaning));
  } else if (const EventInfo* event = find_event(facts.event.value_or(-1))) {
    lines.push_back(fmt::format("Event \"{}\": {}", event->text, event->meaning));
  } else {
    lines.emplace_back(verdict.failure == FailureClass::NotRdma ? other_failure_text(facts.role)
                                                                : info_of(verdict.failure).meaning);
  }
  if (const ErrnoMeaning* meaning = errno_meaning(verdict.failure, verdict.errno_value)) {
    lines.back() += fmt::format(
        " {} {}", verdict.errno_value ? errno_name(*verdict.errno_value) + ":" : "No errno is given.", meaning->text);
  }
  if (verdict.vendor_error) lines.push_back(vendor_error_text(verdict));
  if (verdict.failure == FailureClass::FlushOnly) {
    const std::string peers = name_or_count(peers_of(incident.primary()), "peer");
    lines.push_back(
        fmt::format("Fetch the log of {}, and the earlier lines of this one: PyTorch shows only the last error.",
                    peers.empty() ? "every other host" : peers));
  }
  if (verdict.onset) lines.push_back(onset_text(*verdict.onset, verdict.failed_at));
  if (const std::string_view phase = phase_text(verdict); !phase.empty()) lines.emplace_back(phase);
  if (verdict.failure == FailureClass::QpCreateFailed || verdict.failure == FailureClass::CqCreateFailed) {
    if (const auto budget = qp_budget(incident.logs())) lines.push_back(*budget);
  }
  if (verdict.suspects.empty() && info_of(verdict.failure).involves_peer) lines.push_back(no_suspect_text(incident));
  return lines;
}

std::vector<std::string> caveats(const Incident& incident, const Verdict& verdict) {
  const LogSummary& logs = incident.logs();
  std::vector<std::string> notes;
  const auto timed = std::find_if(verdict.timeline.begin(), verdict.timeline.end(), [](const auto& e) { return e.at; });
  if (timed != verdict.timeline.end()) {
    const std::optional<LogTime> written = incident.first().group->time;
    const std::string moment = format_date_time(*timed->at);
    const bool zone_given = written && written->has_zone;
    notes.push_back(fmt::format("Times are in {}, on {}{}{}.", words(moment).back(), words(moment).front(),
                                zone_given ? "" : "; the logs give no zone, so set TZ if theirs was another",
                                written && !written->has_year ? "; the year is a guess" : ""));
  }
  for (const LogEvent& each : incident.log_events({Role::Retry})) {
    if (each.facts().failure != FailureClass::QpModifyFailed || verdict.failure == FailureClass::QpModifyFailed)
      continue;
    notes.push_back(
        fmt::format("Connecting a QP timed out and was retried ({}): two NICs were slow to reach each other.",
                    cited(incident.cite(each))));
    break;
  }
  if (logs.count(Role::Failover) > 0) {
    notes.emplace_back("NCCL's port failover took over from a failed NIC, so the job may have survived the error.");
  }
  if (verdict.failure != FailureClass::NoRdmaDevice) {
    if (const LogEvents missing = incident.log_events({Role::OpenFailed, Role::NoDevice}); !missing.empty()) {
      notes.push_back(fmt::format("An RDMA device was missing or could not be opened{} ({}).", on_hosts(missing),
                                  cited(incident.cite(missing.front()))));
    }
  }
  if (!verdict.suspects.empty() && is_address(verdict.suspects.front().host)) {
    notes.push_back(fmt::format("The host name of {} is unknown. Give --hosts FILE or --prometheus URL to find it.",
                                verdict.suspects.front().host));
  }
  if (logs.overflowed()) {
    notes.emplace_back(
        "There were too many distinct errors to keep; the later ones are counted, but their peers and devices are not "
        "used.");
  }
  for (std::string& problem : describe_inputs(logs.inputs)) notes.push_back(std::move(problem));
  return notes;
}

std::vector<std::string> describe_inputs(const std::vector<LogInput>& inputs) {
  constexpr std::pair<InputState, std::string_view> kProblems[] = {
      {InputState::Unreadable, "Could not be read"},       {InputState::Partial, "Read only in part"},
      {InputState::Binary, "Binary, not a log"},           {InputState::Empty, "Empty"},
      {InputState::Unrelated, "No NCCL or RDMA lines in"},
  };
  std::vector<std::string> problems;
  for (const auto& [state, what] : kProblems) {
    if (std::string problem = input_problems(inputs, state, what); !problem.empty())
      problems.push_back(std::move(problem));
  }
  return problems;
}

}  // namespace rdmatop::triage
