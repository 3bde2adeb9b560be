#include "triage/evidence/corroborate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "triage/codes.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMostHostsAsked = 6;
constexpr std::size_t kMostAddressesAsked = 500;
constexpr Duration kWindowMargin = 2min;

constexpr Signal kWatchedSignals[] = {
    Signal::LinkDowns,       Signal::LinkRecoveries,     Signal::SymbolErrors,     Signal::RxErrors,
    Signal::FecUncorrected,  Signal::PauseStorms,        Signal::RxDiscards,       Signal::AckTimeouts,
    Signal::RetriesExceeded, Signal::RnrRetriesExceeded, Signal::CompletionErrors, Signal::RemoteErrors,
    Signal::QpCreateErrors,
};

bool is_creation(FailureClass failure) {
  return failure == FailureClass::QpCreateFailed || failure == FailureClass::CqCreateFailed ||
         failure == FailureClass::MrRegisterFailed;
}

bool is_loss_of_path(FailureClass failure) {
  return failure == FailureClass::RetryExceeded || failure == FailureClass::FlushOnly ||
         failure == FailureClass::AsyncEvent || failure == FailureClass::QpModifyFailed ||
         failure == FailureClass::NotRdma;
}

/// Timeouts and retries are left out: victims count them as well.
bool can_cause(FindingId id, FailureClass failure) {
  switch (id) {
    case FindingId::LinkDown:
    case FindingId::LinkFlap:
    case FindingId::LinkErrors:
    case FindingId::PfcStorm:
    case FindingId::GidUnusable:
    case FindingId::DeviceMissing: return is_loss_of_path(failure) || failure == FailureClass::NoRdmaDevice;
    case FindingId::QpExhaustion:
    case FindingId::CgroupLimit:
    case FindingId::MemlockLimit:
    case FindingId::MapCountLimit: return is_creation(failure);
    case FindingId::MtuMismatch: return class_info(failure).involves_peer;
    case FindingId::ReceiverNotReady: return failure == FailureClass::RnrRetryExceeded;
    case FindingId::AcsEnabled:
    case FindingId::GpudirectMissing:
      return failure == FailureClass::LocalProtection || failure == FailureClass::RemoteOperation ||
             failure == FailureClass::MrRegisterFailed;
    default: return false;
  }
}

struct Observation {
  std::string device;
  std::string text;
  bool is_cause = false;
};

void observe_device(const std::string& name, const DeviceHistory& device, FailureClass failure,
                    std::vector<Observation>& seen) {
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
        limit != 0 && *device.peak_qps >= limit - limit / 10);
  }
}

/// Whether the readings that would show a cause were there to be seen.
bool could_have_shown(const HostHistory& history, const Suspect& suspect, const Verdict& verdict) {
  if (suspect.grounds == Grounds::DiedFirst || verdict.failure == FailureClass::NotRdma) return false;
  if (verdict.failed_at && history.last_seen < *verdict.failed_at - verdict.onset.value_or(Onset{}).at_least)
    return false;
  return std::any_of(history.devices.begin(), history.devices.end(), [&](const auto& entry) {
    const auto& [name, device] = entry;
    if (!suspect.device.empty() && name != suspect.device) return false;
    return is_creation(verdict.failure) ? device.peak_qps.has_value()
                                        : is_loss_of_path(verdict.failure) && device.link_watched;
  });
}

struct Hearing {
  Corroboration corroboration;
  std::string device;  ///< The one that shows a cause.
};

Hearing hear(const HostHistory& history, const Suspect& suspect, bool accused, const Verdict& verdict) {
  std::vector<Observation> seen;
  if (history.unreachable) {
    seen.push_back({"", fmt::format("its exporter stopped answering after {}", format_clock(history.last_seen)),
                    is_loss_of_path(verdict.failure)});
  }
  for (const auto& [name, device] : history.devices) observe_device(name, device, verdict.failure, seen);
  for (Observation& each : seen)
    each.is_cause &= suspect.device.empty() || each.device.empty() || each.device == suspect.device;
  std::stable_partition(seen.begin(), seen.end(), [](const Observation& each) { return each.is_cause; });

  constexpr std::size_t kMostObservations = 12;
  Hearing hearing{{.host = suspect.host, .summary = "nothing there explains the failure"}};
  for (const Observation& each : std::span(seen).first(std::min(seen.size(), kMostObservations))) {
    hearing.corroboration.observations.push_back(each.text);
  }
  if (!seen.empty() && seen.front().is_cause) {
    hearing.corroboration.bearing = Bearing::Confirms;
    hearing.corroboration.summary = seen.front().text;
    hearing.device = seen.front().device;
  } else if (accused && could_have_shown(history, suspect, verdict)) {
    hearing.corroboration.bearing = Bearing::Weakens;
    hearing.corroboration.summary = is_creation(verdict.failure)
                                        ? "no limit was near in any sample"
                                        : "its link stayed up, and nothing there explains the failure";
  }
  return hearing;
}

/// The suspects; without any, the ends of the failed connections if they are few.
std::vector<Suspect> hosts_to_ask(const Incident& incident, const EvidenceSource& source, const Verdict& verdict) {
  std::vector<Suspect> asked;
  std::copy_if(verdict.suspects.begin(), verdict.suspects.end(), std::back_inserter(asked),
               [](const Suspect& s) { return !s.host.empty(); });
  if (const auto sole = source.sole_host()) {
    std::erase_if(asked, [&](const Suspect& each) { return each.host != *sole; });
    return asked.empty() ? std::vector<Suspect>{{*sole}} : asked;
  }
  if (!asked.empty() || incident.primary().empty()) return asked;
  NameSet ends = hosts_of(incident.primary());
  ends.merge(peers_of(incident.primary()));
  if (ends.size() > kMostHostsAsked) ends = {incident.first().host, incident.first().peer.host};
  for (const std::string& host : sorted_names(ends)) asked.push_back({host});
  return asked;
}

void rerank(Verdict& verdict) {
  const auto standing = [&](const Suspect& suspect) {
    int sum = 0;
    for (const Corroboration& each : verdict.evidence) {
      if (each.host == suspect.host)
        sum += each.bearing == Bearing::Confirms ? 2 : each.bearing == Bearing::Weakens ? -1 : 0;
    }
    return sum;
  };
  std::stable_sort(verdict.suspects.begin(), verdict.suspects.end(),
                   [&](const Suspect& a, const Suspect& b) { return standing(a) > standing(b); });
}

}  // namespace

std::span<const Signal> watched_signals() { return kWatchedSignals; }

std::optional<TimeWindow> window_of(const Verdict& verdict) {
  if (!verdict.failed_at) return {};
  return TimeWindow{*verdict.failed_at - verdict.onset.value_or(Onset{}).at_most - kWindowMargin,
                    *verdict.failed_at + kWindowMargin};
}

std::vector<std::string> addresses_to_look_up(const Incident& incident) {
  std::map<std::string, std::size_t> mentions;
  for (const Sighting& each : incident.primary()) {
    if (is_address(each.peer.host)) ++mentions[canonical_address(each.peer.host)];
    if (is_address(each.facts().remote_gid)) ++mentions[canonical_address(each.facts().remote_gid)];
    if (is_address(each.facts().local_gid)) ++mentions[canonical_address(each.facts().local_gid)];
  }
  for (const Group& group : incident.digest().groups(Role::RemotePort)) {
    if (const auto lid = parse_unsigned(group.facts.value)) ++mentions[lid_address(*lid)];
    if (is_address(group.facts.remote_gid)) ++mentions[canonical_address(group.facts.remote_gid)];
  }
  std::vector<std::string> addresses;
  addresses.reserve(mentions.size());
  for (const auto& [address, count] : mentions) addresses.push_back(address);
  std::stable_sort(addresses.begin(), addresses.end(),
                   [&](const auto& a, const auto& b) { return mentions[a] > mentions[b]; });
  addresses.resize(std::min(addresses.size(), kMostAddressesAsked));
  return addresses;
}

Corroboration unavailable(const EvidenceSource& source, const Error& why) {
  return {.source = source.witness(),
          .bearing = Bearing::Unavailable,
          .summary = why.hint.empty() ? why.message : why.message + "; " + why.hint};
}

void corroborate(const Incident& incident, EvidenceSource& source, Verdict& verdict) {
  const std::vector<Suspect> asked = hosts_to_ask(incident, source, verdict);
  if (asked.empty()) verdict.evidence.push_back(unavailable(source, {"the logs name no host to ask about"}));
  NameSet parties = hosts_of(incident.primary());
  parties.merge(peers_of(incident.primary()));
  std::vector<Suspect> revealed;
  for (const Suspect& each : asked) {
    const auto history = source.history_of(each.host, window_of(verdict));
    if (!history) {
      verdict.evidence.push_back(unavailable(source, history.error()));
      break;
    }
    const auto accused = std::find_if(verdict.suspects.begin(), verdict.suspects.end(),
                                      [&](const Suspect& s) { return s.host == each.host; });
    Hearing hearing =
        *history
            ? hear(**history, each, accused != verdict.suspects.end(), verdict)
            : Hearing{
                  {.host = each.host, .bearing = Bearing::Unavailable, .summary = "no samples of it from that time"}};
    Corroboration& told = hearing.corroboration;
    told.source = source.witness();
    if (told.bearing == Bearing::Confirms && accused != verdict.suspects.end()) {
      if (accused->device.empty() && is_plain_name(hearing.device)) accused->device = hearing.device;
    } else if (told.bearing == Bearing::Confirms &&
               (parties.contains(each.host) || incident.roster().hosts().contains(each.host))) {
      revealed.push_back({each.host, is_plain_name(hearing.device) ? hearing.device : "", Grounds::Counters,
                          "around the time of the failure, " + told.summary});
    } else if (told.bearing == Bearing::Confirms) {
      told.bearing = Bearing::Inconclusive;
      told.summary = "the logs do not mention this host";
    }
    verdict.evidence.push_back(std::move(told));
  }
  if (revealed.size() == 1 && verdict.suspects.empty()) verdict.suspects = revealed;
  rerank(verdict);
}

}  // namespace rdmatop::triage
