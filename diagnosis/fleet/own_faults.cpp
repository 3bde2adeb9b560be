#include "diagnosis/fleet/own_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "catalog/symptoms.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::diagnosis {
namespace {

using MaybeFault = std::optional<NicFault>;

constexpr const char* kHasPhysicalErrors = "has physical errors";
constexpr const char* kReceivesDamaged = "receives damaged packets";

std::uint64_t whole_events(double count) {
  return static_cast<std::uint64_t>(std::llround(std::clamp(count, 1.0, 1e18)));
}

const FleetFinding* finding_of(const FleetPort& port, FindingId id) {
  const auto found = port.findings.find(id);
  return found == port.findings.end() ? nullptr : &found->second;
}

NicFault link_failure(std::string what, std::string why, CauseList causes, Confidence confidence, Severity severity) {
  return {.suspect = {.reason = SuspectReason::PortEvent,
                      .why = std::move(why),
                      .what = std::move(what),
                      .confidence = confidence,
                      .causes = causes.all()},
          .severity = severity,
          .may_be_switch = true};
}

MaybeFault lost_link(const FleetPort& port, const Fleet& fleet) {
  const FleetFinding* finding = finding_of(port, FindingId::LinkDown);
  const bool is_raised = finding != nullptr && finding->active;
  if (!is_raised && !(port.inactive && port.was_active && port.role == PortRole::Data)) return {};
  if (port.inactive > PortState::Down) {
    return link_failure("waits for a subnet manager", fmt::format("the port is in {}", name_of(*port.inactive)),
                        "no_subnet_manager", Confidence::Medium, Severity::Critical);
  }
  const bool is_new = port.was_active || port.increase_of(Signal::LinkDowns) > 0;
  const bool is_sure = is_raised && finding->severity == Severity::Critical;
  NicFault fault = link_failure(
      is_new ? "lost its link" : "has no link",
      is_new ? "the port went down " + in_window(fleet) : "the port has been down since before this window",
      port.link_layer == LinkLayer::InfiniBand ? CauseList("link_fault") : CauseList("link_fault interface_down"),
      is_sure ? Confidence::High : Confidence::Medium, is_new || is_sure ? Severity::Critical : Severity::Warning);
  if (!is_new) fault.rank = FaultRank::OldFailure;
  return fault;
}

MaybeFault flapping_link(const FleetPort& port, const Fleet& fleet) {
  const FleetFinding* flap = finding_of(port, FindingId::LinkFlap);
  const double downs = port.role == PortRole::Data ? port.increase_of(Signal::LinkDowns) : 0;
  if (port.inactive || (flap == nullptr && finding_of(port, FindingId::LinkDown) == nullptr && downs == 0)) return {};
  // Prometheus extrapolates, so one outage can read as nearly two.
  const bool is_repeated = downs >= 2.5 || (flap != nullptr && flap->severity == Severity::Critical);
  NicFault fault = link_failure(
      "lost its link and got it back",
      fmt::format("it went down {} {}", is_repeated ? "more than once" : "at least once", in_window(fleet)),
      "link_fault", is_repeated ? Confidence::High : Confidence::Medium,
      is_repeated ? Severity::Critical : Severity::Warning);
  fault.size = downs;
  return fault;
}

MaybeFault physical_errors(const FleetPort& port, const Fleet& fleet, const Thresholds& thresholds) {
  using enum Signal;
  std::vector<std::string> counts;
  double largest = 0;
  const auto count = [&](double events, std::string_view noun, std::string_view plural = {}) {
    if (events > 0) counts.push_back(count_of(whole_events(events), noun, plural));
    largest = std::max(largest, events);
    return events;
  };
  // A switch that cuts through passes damaged packets on, so these alone can be another link's.
  const double damaged = count(port.increase_of(RxErrors), "damaged packet");
  double on_cable = count(port.increase_of(SymbolErrors), "symbol error");
  on_cable +=
      count(port.increase_of(FecUncorrected), "error that FEC could not correct", "errors that FEC could not correct");
  on_cable += count(port.far_end_errors, "error at its switch port", "errors at its switch port");
  double serious = count(port.increase_of(LinkRecoveries), "link recovery", "link recoveries");
  serious += count(port.increase_of(IntegrityErrors), "integrity error");
  const double hours = to_seconds(fleet.window) / 3600;
  const double least = std::max(thresholds.link_error_events, thresholds.symbol_errors_an_hour * hours);
  const bool is_raised = finding_of(port, FindingId::LinkErrors) != nullptr;
  const bool are_many = serious > 0 || largest >= least;
  // A link that goes down or comes up counts errors as it does.
  const bool was_down = port.inactive || port.increase_of(LinkDowns) > 0;
  if (is_raised ? largest == 0 && port.increase_of(BadIcrc) > 0 : !are_many || was_down || port.role != PortRole::Data)
    return {};
  const bool may_be_passed_on = on_cable + serious == 0 && damaged > 0;
  NicFault fault =
      link_failure(may_be_passed_on ? kReceivesDamaged : kHasPhysicalErrors,
                   counts.empty() ? "its exporter has raised link_errors"
                                  : fmt::format("about {} {}", join(counts, ", "), in_window(fleet)),
                   !may_be_passed_on ? CauseList("link_fault") : CauseList("link_fault fabric_loss"),
                   are_many && !was_down && (serious > 0 || on_cable >= least) ? Confidence::High : Confidence::Medium,
                   Severity::Warning);
  fault.suspect.reason = SuspectReason::Counters;
  fault.size = largest;
  if (!are_many && !counts.empty()) fault.rank = FaultRank::OldFailure;
  return fault;
}

NicFault raised_fault(FindingId id, const FleetFinding& finding) {
  const FindingInfo& info = info_of(id);
  // A job that is still connecting looks like a leak.
  const bool is_sure = info.causes.all().size() == 1 && finding.severity == Severity::Critical && finding.active &&
                       id != FindingId::QpGrowth;
  return {.suspect = {.reason = SuspectReason::Finding,
                      .why = fmt::format("its exporter {} \"{}\"", finding.active ? "reports" : "reported", info.title),
                      .what = fmt::format("has {}", name_of(id)),
                      .confidence = is_sure ? Confidence::High : Confidence::Medium,
                      .causes = info.causes.all()},
          .rank = info.kind == FindingKind::Degradation    ? FaultRank::Slow
                  : info.kind != FindingKind::Failure      ? FaultRank::Setting
                  : finding.severity == Severity::Critical ? FaultRank::Failure
                                                           : FaultRank::OldFailure,
          .severity = finding.severity};
}

/// The findings that need no more reasoning here, and point to their own host.
bool stands_alone(FindingId id, const FleetFinding& finding) {
  using enum FindingId;
  const FindingKind kind = info_of(id).kind;
  if (id == LinkDown || id == LinkFlap || id == LinkErrors || id == PfcStorm) return false;
  // The sender raises it too, and the fault is the receiver's.
  if (id == ReceiverNotReady) return false;
  return kind == FindingKind::Failure || (kind == FindingKind::Job && finding.severity == Severity::Critical) ||
         (finding.active && kind != FindingKind::Traffic && kind != FindingKind::Visibility);
}

MaybeFault pause_source(const FleetPort& port, const Fleet& fleet, const Thresholds& thresholds) {
  if (finding_of(port, FindingId::PfcStorm) == nullptr || port.pausing_share < thresholds.pause_share) return {};
  return NicFault{.suspect = {.reason = SuspectReason::Counters,
                              .why = fmt::format("it sent pauses for {} of the time {}",
                                                 format_percent(std::min(port.pausing_share, 1.0)), in_window(fleet)),
                              .what = "pauses the network",
                              .confidence = Confidence::Medium,
                              .causes = CauseList("slow_receiver").all()},
                  .severity = Severity::Critical,
                  .size = port.pausing_share};
}

MaybeFault hung_device(const FleetPort& port) {
  if (!port.hung) return {};
  return NicFault{.suspect = {.reason = SuspectReason::Finding,
                              .why = "a read of its ports has not returned",
                              .what = "does not answer its driver",
                              .confidence = Confidence::Medium,
                              .causes = CauseList("adapter_failure").all()},
                  .severity = Severity::Critical};
}

void demote_passed_on_damage(std::vector<NicFault>& faults) {
  std::set<std::string> rails_with_bad_cable;
  for (const NicFault& fault : faults) {
    if (fault.suspect.what == kHasPhysicalErrors && fault.suspect.confidence == Confidence::High)
      rails_with_bad_cable.insert(fault.suspect.device);
  }
  for (NicFault& fault : faults) {
    if (fault.suspect.what != kReceivesDamaged || !rails_with_bad_cable.contains(fault.suspect.device)) continue;
    fault.rank = FaultRank::Symptom;
    fault.may_be_switch = false;
    fault.suspect.confidence = Confidence::Low;
    fault.suspect.why += ". A switch may be passing them on from the bad cable on this rail";
  }
}

NicFault silent_host(const FleetHost& host) {
  const std::string since = host.last_seen ? "since " + format_clock(*host.last_seen) : "lately";
  const std::string job = host.jobs.empty() ? "" : ", and it was running " + *host.jobs.begin();
  return {.suspect = {.host = host.name,
                      .reason = SuspectReason::Silent,
                      .why = fmt::format("Prometheus has had no answer from it {}{}", since, job),
                      .what = "went silent",
                      .confidence = host.jobs.empty() ? Confidence::Low : Confidence::Medium,
                      .causes = CauseList("host_down exporter_down").all()},
          .rank = FaultRank::SilentHost,
          .size = to_unix_seconds(host.last_seen.value_or(WallTime()))};
}

}  // namespace

std::string in_window(const Fleet& fleet) { return "in this window of " + format_duration(fleet.window); }

std::vector<NicFault> find_own_faults(const FleetNics& nics, const Thresholds& thresholds) {
  const Fleet& fleet = nics.fleet;
  std::vector<NicFault> faults;
  for (std::size_t nic = 0; nic < nics.ports.size(); ++nic) {
    const FleetPort& port = *nics.ports[nic];
    for (const MaybeFault& fault :
         {lost_link(port, fleet), flapping_link(port, fleet), physical_errors(port, fleet, thresholds),
          pause_source(port, fleet, thresholds), hung_device(port)}) {
      if (fault) faults.push_back(fault_at(nics.places, nic, *fault));
    }
    for (const auto& [id, finding] : port.findings) {
      if (stands_alone(id, finding)) faults.push_back(fault_at(nics.places, nic, raised_fault(id, finding)));
    }
  }
  demote_passed_on_damage(faults);
  // Where most are silent, the monitoring has failed and not the hosts.
  const bool most_answer =
      2 * static_cast<std::size_t>(std::ranges::count_if(fleet.hosts, &FleetHost::answers)) >= fleet.hosts.size();
  for (const FleetHost& host : fleet.hosts) {
    if (host.data == HostData::Silent && most_answer) faults.push_back(silent_host(host));
    for (const auto& [id, finding] : host.findings) {
      if (stands_alone(id, finding)) faults.emplace_back(raised_fault(id, finding)).suspect.host = host.name;
    }
  }
  return faults;
}

}  // namespace rdmatop::diagnosis
