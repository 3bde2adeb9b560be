#include "analysis/rules/rules.hpp"

#include <algorithm>

#include "catalog/readers.hpp"

namespace rdmatop::analysis {
namespace {

template <class Scope>
struct Rule {
  FindingId id;
  RuleResult (*apply)(const Scope&);
};

constexpr auto kHostRules = std::to_array<Rule<HostScope>>({
    {FindingId::GpudirectMissing, gpudirect_missing},
    {FindingId::DeviceMissing, device_missing},
    {FindingId::LimitedVisibility, limited_visibility},
});

constexpr auto kDeviceRules = std::to_array<Rule<DeviceScope>>({
    {FindingId::QpExhaustion, qp_exhaustion},
    {FindingId::QpGrowth, qp_growth},
    {FindingId::QpErrorState, qp_error_state},
    {FindingId::CgroupLimit, cgroup_limit},
    {FindingId::MemlockLimit, memlock_limit},
    {FindingId::MapCountLimit, map_count_limit},
    {FindingId::ArMismatch, ar_mismatch},
    {FindingId::AcsEnabled, acs_enabled},
});

constexpr auto kPortRules = std::to_array<Rule<PortScope>>({
    {FindingId::RetryExceeded, retry_exceeded},
    {FindingId::LinkDown, link_down},
    {FindingId::LinkFlap, link_flap},
    {FindingId::LinkErrors, link_errors},
    {FindingId::CounterSaturated, counter_saturated},
});

/// On a port that is down these would only repeat that it is.
constexpr auto kActivePortRules = std::to_array<Rule<PortScope>>({
    {FindingId::PacketLoss, packet_loss},
    {FindingId::AckTimeout, ack_timeout},
    {FindingId::ReceiverNotReady, receiver_not_ready},
    {FindingId::Congestion, congestion},
    {FindingId::PfcStorm, pfc_storm},
    {FindingId::LinkDegraded, link_degraded},
    {FindingId::MtuMismatch, mtu_mismatch},
    {FindingId::GidUnusable, gid_unusable},
    {FindingId::QosMismatch, qos_mismatch},
});

static_assert(kHostRules.size() + kDeviceRules.size() + kPortRules.size() + kActivePortRules.size() ==
              kEnumNames<FindingId>.size());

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
    same->severity = std::max(same->severity, finding.severity);
    same->evidence.push_back("also: " + finding.summary);
  }
}

/// A device's entries stand together, at the end.
bool said_of_another_port(const std::vector<NotChecked>& said, FindingId id, const std::string& device) {
  for (auto entry = said.rbegin(); entry != said.rend() && entry->device == device; ++entry) {
    if (entry->id == id) return true;
  }
  return false;
}

/// A rule that depends on a disabled reader is reported as not checked.
template <class Scope>
RuleResult apply_with_enabled_readers(const Rule<Scope>& rule, const Scope& scope) {
  std::string unchecked;
  for (const ReaderSpec& spec : reader_specs()) {
    if (!scope.host.disabled_readers.contains(spec.reader)) continue;
    const std::string reason = "the " + std::string(name_of(spec.reader)) + " reader is disabled";
    if (std::ranges::count(spec.required_by, rule.id) > 0) return Unchecked{reason};
    if (std::ranges::count(spec.used_by, rule.id) > 0) unchecked = reason;
  }
  RuleResult result = rule.apply(scope);
  if (!unchecked.empty()) result.unchecked = unchecked;
  return result;
}

template <class Scope, std::size_t N>
void apply_each(const std::array<Rule<Scope>, N>& rules, const Scope& scope, const std::string& device,
                std::optional<int> port, Assessment& into) {
  for (const Rule<Scope>& rule : rules) {
    RuleResult result = apply_with_enabled_readers(rule, scope);
    for (Finding& finding : result.findings) {
      finding.id = rule.id;
      if (!device.empty()) finding.device = device;
      finding.port = port;
      add_finding(into.findings, std::move(finding));
    }
    if (result.unchecked.empty()) continue;
    if (!said_of_another_port(into.not_checked, rule.id, device)) {
      into.not_checked.push_back({rule.id, device, std::move(result.unchecked)});
    }
  }
}

}  // namespace

void apply_rules(Assessment& assessment, const AnalyzerOptions& options) {
  const HostScope host{assessment, assessment.snapshot->host, options, options.thresholds};
  apply_each(kHostRules, host, {}, std::nullopt, assessment);
  for (const DeviceActivity& usage : assessment.devices) {
    const Device& device = *usage.device;
    // What a stuck device last said is not its state now; limited_visibility reports it.
    if (device.stale || device.management_only) continue;
    const DeviceScope on_device{host, usage, device};
    apply_each(kDeviceRules, on_device, device.name, std::nullopt, assessment);
    for (const PortActivity& activity : usage.ports) {
      const PortScope on_port{on_device, activity, *activity.port};
      apply_each(kPortRules, on_port, device.name, on_port.port.number, assessment);
      if (on_port.port.active()) apply_each(kActivePortRules, on_port, device.name, on_port.port.number, assessment);
    }
  }
}

bool comes_before(const Finding& a, const Finding& b) {
  return a.severity != b.severity ? a.severity > b.severity : a.id < b.id;
}

}  // namespace rdmatop::analysis
