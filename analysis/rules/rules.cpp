#include "analysis/rules/rules.hpp"

#include <algorithm>

#include "analysis/rules/retransmit_peers.hpp"
#include "catalog/readers.hpp"
#include "catalog/symptoms.hpp"

namespace rdmatop::analysis {
namespace {

/// These limits belong to the process, however many devices it uses.
bool same_process_limit(const Finding& a, const Finding& b) {
  return (a.id == FindingId::MemlockLimit || a.id == FindingId::MapCountLimit) && a.id == b.id && a.pid == b.pid;
}

void add_finding(std::vector<Finding>& findings, Finding finding) {
  const auto same = std::ranges::find_if(findings, [&](const Finding& other) {
    return same_subject(other, finding) || same_process_limit(other, finding);
  });
  if (same == findings.end()) {
    findings.push_back(std::move(finding));
  } else if (same->device == finding.device) {
    if (finding.severity > same->severity) std::swap(*same, finding);
    same->evidence.push_back("also: " + finding.summary);
  }
}

/// The entries of the device being checked are the last ones.
bool is_listed(const std::vector<NotChecked>& listed, FindingId id, const std::string& device) {
  for (auto entry = listed.rbegin(); entry != listed.rend() && entry->device == device; ++entry) {
    if (entry->id == id) return true;
  }
  return false;
}

/// A rule that depends on a disabled reader is reported as not checked.
template <class Scope>
RuleResult apply_with_enabled_readers(FindingId id, RuleResult (*apply)(const Scope&), const Scope& scope) {
  if (scope.host.disabled_readers.empty()) return apply(scope);
  std::string unchecked;
  for (const ReaderSpec& spec : reader_specs()) {
    if (!scope.host.disabled_readers.contains(spec.reader)) continue;
    const std::string reason = "the " + std::string(name_of(spec.reader)) + " reader is disabled";
    if (std::ranges::count(spec.required_by, id) > 0) return Unchecked{reason};
    if (std::ranges::count(spec.used_by, id) > 0) unchecked = reason;
  }
  RuleResult result = apply(scope);
  if (!unchecked.empty()) result.unchecked = unchecked;
  return result;
}

bool is_retransmit(FindingId id) {
  return id == FindingId::PacketLoss || id == FindingId::AckTimeout || id == FindingId::RetryExceeded ||
         id == FindingId::CompletionErrors;
}

template <class Scope>
void add_advice(const Scope& scope, Finding& finding) {
  if (finding.causes.empty()) finding.causes = causes_at(scope, info_of(finding.id).causes);
  if constexpr (std::is_same_v<Scope, PortScope>) {
    if (is_retransmit(finding.id)) name_peers(scope, finding);
  }
  for (LikelyCause& cause : finding.causes) {
    cause.why = finding.summary;
    // One process's settings or behaviour never make a host unfit.
    const bool may_not_drain = finding.pid && cause_named(cause.id).drain;
    if (finding.severity == Severity::Info || may_not_drain)
      cause.confidence = std::min(cause.confidence, Confidence::Medium);
    finding.drain = finding.drain || calls_for_drain(cause);
  }
  add_steps(finding.next, next_steps(finding.causes));
  const auto is_hardware = [](const LikelyCause& cause) {
    return cause.id == "link_fault" || cause.id == "adapter_failure";
  };
  if (finding.drain && is_hardware(finding.causes.front()))
    add_steps(finding.next, next_steps("bundle", scope.steps()));
}

template <class Scope>
void apply_each(const Scope& scope, bool port_is_down, const std::string& device, std::optional<int> port,
                Assessment& into) {
  for (const Rule& rule : all_rules()) {
    const auto* apply = std::get_if<RuleResult (*)(const Scope&)>(&rule.apply);
    if (apply == nullptr || (port_is_down && rule.ports == Ports::Active)) continue;
    RuleResult result = apply_with_enabled_readers(rule.id, *apply, scope);
    for (Finding& finding : result.findings) {
      finding.id = rule.id;
      if (!device.empty()) finding.device = device;
      finding.port = port;
      add_advice(scope, finding);
      add_finding(into.findings, std::move(finding));
    }
    if (result.unchecked.empty()) continue;
    if (!is_listed(into.not_checked, rule.id, device)) {
      into.not_checked.push_back({rule.id, device, std::move(result.unchecked)});
    }
  }
}

/// While a driver recovers its NIC, the RDMA device stops answering, goes and comes back.
void fold_into_firmware_faults(std::vector<Finding>& findings) {
  const auto fault_of = [&](const Finding& follower) {
    const bool follows = follower.id == FindingId::LimitedVisibility || follower.id == FindingId::DeviceMissing;
    return std::ranges::find_if(findings, [&](const Finding& f) {
      return follows && f.id == FindingId::FirmwareFault && f.drain && !f.device.empty() && f.device == follower.device;
    });
  };
  for (auto finding = findings.begin(); finding != findings.end();) {
    const auto fault = fault_of(*finding);
    if (fault != findings.end()) fault->evidence.push_back("also: " + finding->summary);
    finding = fault != findings.end() ? findings.erase(finding) : finding + 1;
  }
}

}  // namespace

const std::vector<Rule>& all_rules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> all;
    for (const auto list : {adapter_rules, capacity_rules, traced_rules, transport_rules, congestion_rules, link_rules,
                            cable_rules, pcie_rules, settings_rules, host_rules}) {
      std::ranges::copy(list(), std::back_inserter(all));
    }
    return all;
  }();
  return rules;
}

void apply_rules(Assessment& assessment, const AnalyzerOptions& options) {
  constexpr std::size_t kUsualNotChecked = 12;
  assessment.not_checked.reserve(kUsualNotChecked * assessment.devices.size());
  const HostScope host{assessment, assessment.snapshot->host, options, options.thresholds};
  apply_each(host, false, {}, std::nullopt, assessment);
  for (const DeviceActivity& usage : assessment.devices) {
    const Device& device = *usage.device;
    // The readings of a stuck device are out of date; limited_visibility reports it.
    if (device.stale || device.management_only || !device.parent.empty()) continue;
    const DeviceScope on_device{host, usage, device};
    apply_each(on_device, false, device.name, std::nullopt, assessment);
    for (const PortActivity& activity : usage.ports) {
      if (!activity.port->has_own_link()) continue;
      const PortScope on_port{on_device, activity, *activity.port};
      apply_each(on_port, !on_port.port.active(), device.name, on_port.port.number, assessment);
    }
  }
  fold_into_firmware_faults(assessment.findings);
}

bool comes_before(const Finding& a, const Finding& b) {
  return a.severity != b.severity ? a.severity > b.severity : a.id < b.id;
}

}  // namespace rdmatop::analysis
