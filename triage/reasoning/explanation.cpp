#include <fmt/format.h>

#include "catalog/drivers.hpp"
#include "catalog/verbs_codes.hpp"
#include "core/units.hpp"
#include "triage/reasoning/job_context.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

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
      return "It failed in the middle of the run: libraries connect peers on first use, as at the first checkpoint, or "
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
      return "A TCP connection failed, not RDMA: the peer's process is gone, or a firewall or the wrong interface is "
             "in the way.";
    case Role::PeerGone: return "Another process exited first. Its own log has the reason.";
    case Role::Watchdog:
      return "A collective never finished: a rank hung, died or called something else, or a network error went "
             "unlogged. Fetch the logs of every rank, above all those that report no timeout.";
    case Role::NodeFailure: return "The launcher lost contact with a host, and no RDMA error came before.";
    case Role::Exception: return "The program raised an exception, and no RDMA error came before.";
    case Role::Exit:
    case Role::WorkerExit: return "A process exited with an error, and no RDMA error came before. Read its last lines.";
    case Role::Warning: return "rdmatop does not know this message. Read it in the log.";
    default: return "These errors only repeat an earlier one, which NCCL prints when NCCL_DEBUG is WARN or INFO.";
  }
}

std::string no_suspect_text(const Incident& incident, const Verdict& verdict) {
  if (incident.failure() == FailureClass::RemoteInvalidRequest && verdict.stack == &nccl_stack()) {
    return "Neither end need be at fault: NCCL lowers a NIC's MTU to that of any peer, so one host with a small MTU "
           "can "
           "break a connection between two others. Compare the MTUs of all the job's hosts.";
  }
  const JobEvents& first = incident.diagnosis().first_failures;
  const NameSet hosts = hosts_of(first.empty() ? incident.primary() : first);
  const NameSet peers = peers_of(first.empty() ? incident.primary() : first);
  if (hosts.size() == 1 && hosts == peers) return "Both ends are on one host, so its NICs cannot reach each other.";
  if (hosts.size() <= 2 && peers.size() <= 2) {
    return "No single host stands out: it may be either end of the connection, or the fabric between them.";
  }
  if (hosts.size() <= 1) return "No single host stands out: the logs of the peers are needed to tell.";
  return "No single host stands out: the errors are spread over many, which points to the fabric or a shared setting.";
}

}  // namespace

std::vector<std::string> explain_failure(const Incident& incident, const Verdict& verdict) {
  std::vector<std::string> lines;
  if (incident.hang().hung) lines.push_back(fmt::format("Where it hung: {}.", incident.hang().summary));
  if (!verdict.job_failed && verdict.ended_by == EndedBy::Unknown) {
    lines.emplace_back(
        "That does not prove that the network is healthy: a job can hang or run slowly and log nothing.");
  }
  if (incident.primary().empty() || (incident.hang().hung && !verdict.suspects.empty())) return lines;
  const Facts& facts = facts_of(incident.first());
  // The rest of a status's meaning is about its usual cause.
  const bool is_explained = !verdict.causes.empty() && verdict.causes.front().id == "adapter_failure";
  if (const StatusInfo* status = find_status(verdict.status.value_or(-1))) {
    lines.push_back(fmt::format("Status {} (IBV_WC_{}): {}", status->status, status->name,
                                is_explained ? status->summary() : status->meaning));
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
  if (verdict.vendor_error.value_or(0) != 0 && !is_explained) lines.push_back(vendor_error_text(verdict));
  if (verdict.failure == FailureClass::FlushOnly) {
    const std::string peers = name_or_count(peers_of(incident.primary()), "peer");
    lines.push_back(
        fmt::format("Fetch the log of {}, and the earlier lines of this one: PyTorch shows only the last error.",
                    peers.empty() ? "every other host" : peers));
  }
  if (verdict.onset) lines.push_back(onset_text(*verdict.onset, verdict.failed_at));
  const bool is_certain = !verdict.suspects.empty() && verdict.suspects.front().confidence == Confidence::High;
  if (const std::string_view phase = phase_text(verdict); !phase.empty() && !is_certain) lines.emplace_back(phase);
  if (verdict.failure == FailureClass::QpCreateFailed || verdict.failure == FailureClass::CqCreateFailed) {
    if (const auto budget = qp_budget(incident.logs())) lines.push_back(*budget);
  }
  if (verdict.suspects.empty() && info_of(verdict.failure).involves_peer)
    lines.push_back(no_suspect_text(incident, verdict));
  return lines;
}

}  // namespace rdmatop::triage
