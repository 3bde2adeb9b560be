#include "cli/verify_checks.hpp"

#include <fmt/format.h>

#include "catalog/port_roles.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "probes/checks/bandwidth.hpp"

namespace rdmatop::cli {
namespace {

using report::CheckOutcome;
using report::VerifyCheck;

VerifyCheck check_device_count(const Snapshot& snapshot, std::optional<std::uint64_t> expected) {
  const auto found = static_cast<std::uint64_t>(std::ranges::count_if(snapshot.devices, is_nic));
  if (!expected) return {"devices", "", CheckOutcome::Skipped, count_of(found, "NIC") + "; expect-devices is not set"};
  return {"devices", "", found >= *expected ? CheckOutcome::Pass : CheckOutcome::Fail,
          fmt::format("{} of {}", found, count_of(*expected, "NIC"))};
}

/// What is expected and cannot be read fails too: a gate does not guess.
void check_expected_state(const Snapshot& snapshot, const std::vector<analysis::Expectation>& expected,
                          std::vector<VerifyCheck>& checks) {
  if (expected.empty())
    checks.push_back({"expected_state", "", CheckOutcome::Skipped, "none is set; 'rdmatop config init' writes one"});
  for (const Device& device : snapshot.devices) {
    std::vector<std::string> met, unmet;
    for (const analysis::Comparison& each : analysis::compare_with_expected(expected, device))
      (each.matches ? met : unmet).push_back(each.text());
    if (met.empty() && unmet.empty()) continue;
    checks.push_back({"expected_state",
                      device.name,
                      unmet.empty() ? CheckOutcome::Pass : CheckOutcome::Fail,
                      join(unmet.empty() ? met : unmet, ", "),
                      {"rdmatop config show"}});
  }
}

/// The load itself causes congestion, and the others can be how a healthy host is built.
bool may_pass_with(const Finding& finding) {
  return finding.pid || finding.id == FindingId::Congestion || finding.id == FindingId::AcsEnabled ||
         finding.id == FindingId::GpudirectMissing ||
         (finding.id == FindingId::LimitedVisibility && finding.device.empty());
}

void check_findings(const analysis::Review& review, std::vector<VerifyCheck>& checks) {
  const std::size_t before = checks.size();
  for (const analysis::Episode& episode : review.episodes) {
    const Finding& finding = episode.finding;
    const bool has_own_check =
        finding.id == FindingId::ConfigDrift || (finding.id == FindingId::DeviceMissing && finding.device.empty());
    if (finding.severity == Severity::Info || has_own_check) continue;
    checks.push_back({"faults", finding.device, may_pass_with(finding) ? CheckOutcome::Note : CheckOutcome::Fail,
                      fmt::format("{}: {}", name_of(finding.id), finding.summary), finding.next});
  }
  if (checks.size() == before)
    checks.push_back({"faults", "", CheckOutcome::Pass, "no finding in " + format_duration(review.to - review.from)});
}

VerifyCheck check_probes(const Device& device, const Port& port, const std::vector<ProbeReport>& rounds, bool of_load) {
  VerifyCheck check{of_load ? "load" : "probe", port_name(device.name, port.number), CheckOutcome::Fail};
  std::size_t passed = 0;
  for (const ProbeReport& round : rounds) {
    for (const ProbedPath& path : round.paths) {
      if (path.from.device != device.name || path.from.port != port.number) continue;
      const std::string way = path.loopback() ? "in loopback" : "to " + path.to.label();
      for (const ProbeResult& result : path.results) {
        if ((result.check == probes::kBandwidthCheck) != of_load || result.status == ProbeStatus::Unsupported) continue;
        if (result.status == ProbeStatus::Fail) {
          check.detail = fmt::format("{} {} {}: {}", name_of(result.transport), result.check, way, result.detail);
          check.next = result.next;
          return check;
        }
        ++passed;
        check.detail = of_load ? fmt::format("{} s {}; the last: {}", passed, way, result.detail)
                               : fmt::format("{} {}", count_of(passed, "check"), way);
      }
    }
  }
  if (passed > 0) check.outcome = CheckOutcome::Pass;
  if (passed == 0) check.detail = "it did not run";
  return check;
}

/// Stricter than the findings: under a load of seconds, a sound link has no such error at all.
VerifyCheck check_new_errors(const analysis::Review& review, const Device& device, const analysis::PortActivity& port) {
  using enum Signal;
  VerifyCheck check{"errors", port_name(device.name, port.port->number), CheckOutcome::Pass, "no new error"};
  constexpr std::array kSignals{SymbolErrors,   RxErrors,        FecUncorrected, BadIcrc,
                                LinkRecoveries, IntegrityErrors, LinkDowns};
  std::vector<std::string> risen, stuck;
  for (const analysis::SignalIncrease& rise : review.increases) {
    if (rise.device == device.name && rise.port == port.port->number && std::ranges::count(kSignals, rise.signal) > 0)
      risen.push_back(fmt::format("{} +{}", name_of(rise.signal), format_count(rise.increase)));
  }
  for (const Signal signal : kSignals) {
    if (port[signal].saturated) stuck.emplace_back(name_of(signal));
  }
  if (!risen.empty()) {
    check = {check.name,
             check.place,
             CheckOutcome::Fail,
             join(risen, ", "),
             {"rdmatop links --device " + shell_quote(device.name)}};
  } else if (!stuck.empty()) {
    check = {check.name, check.place, CheckOutcome::Note, "cannot tell for the saturated " + join(stuck, ", ")};
  } else if (std::ranges::none_of(kSignals, [&](Signal signal) { return port[signal].total.has_value(); })) {
    check = {check.name, check.place, CheckOutcome::Skipped, "it has no counter of physical errors"};
  }
  return check;
}

}  // namespace

std::vector<VerifyCheck> verify_checks(const analysis::Review& review, const analysis::AnalyzerOptions& options,
                                       const std::vector<ProbeReport>& rounds) {
  const Snapshot& snapshot = *review.latest->snapshot;
  std::vector<VerifyCheck> checks{check_device_count(snapshot, options.expected_devices)};
  check_expected_state(snapshot, options.expected, checks);
  check_findings(review, checks);
  const std::size_t before = checks.size();
  for (const analysis::DeviceActivity& activity : review.latest->devices) {
    for (const analysis::PortActivity& port : activity.ports) {
      if (port.port->role != PortRole::Data || !is_nic(*activity.device)) continue;
      checks.push_back(check_probes(*activity.device, *port.port, rounds, false));
      if (checks.back().outcome == CheckOutcome::Pass)
        checks.push_back(check_probes(*activity.device, *port.port, rounds, true));
      checks.push_back(check_new_errors(review, *activity.device, port));
    }
  }
  if (checks.size() == before)
    checks.push_back({"probe", "", CheckOutcome::Fail, "there is no data port", {"rdmatop snapshot"}});
  if (!rounds.empty()) {
    for (const std::string& skipped : rounds.front().skipped)
      checks.push_back({"probe", "", CheckOutcome::Skipped, skipped});
  }
  return checks;
}

}  // namespace rdmatop::cli
