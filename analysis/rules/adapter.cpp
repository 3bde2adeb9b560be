// The adapter's own health: its firmware, its temperature, its transceiver and its PCIe link.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/rules/cable.hpp"
#include "analysis/rules/rules.hpp"
#include "catalog/kernel_messages.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

bool is_recent(const HostScope& at, WallTime time) {
  return time > at.options.verified_at &&
         to_seconds(at.assessment.snapshot->wall_time - time) <= at.thresholds.fault_seconds;
}

std::string at_time(WallTime time) { return "at " + format_clock(time); }

/// What the kernel log says about one device.
class AdapterLog {
 public:
  AdapterLog(const HostScope& at, std::string_view device, std::initializer_list<KernelEventKind> kinds) : at_(at) {
    if (!at.host.kernel_events) return;
    for (const KernelEvent& event : *at.host.kernel_events) {
      if (event.device != device || std::ranges::count(kinds, event.kind) == 0) continue;
      if (const KernelMessage* message = find_kernel_message(event.text)) lines_[message->event].push_back(&event);
    }
  }

  std::size_t count(AdapterEvent kind) const { return lines_.contains(kind) ? lines_.at(kind).size() : 0; }
  const KernelEvent* last(AdapterEvent kind) const { return lines_.contains(kind) ? lines_.at(kind).back() : nullptr; }
  const KernelEvent* recent(AdapterEvent kind) const {
    return last(kind) != nullptr && is_recent(at_, last(kind)->at) ? last(kind) : nullptr;
  }
  std::vector<std::string> evidence(std::initializer_list<AdapterEvent> kinds) const {
    std::vector<const KernelEvent*> shown;
    for (const AdapterEvent kind : kinds) {
      if (recent(kind) != nullptr) shown.push_back(recent(kind));
    }
    std::ranges::sort(shown, {}, &KernelEvent::at);
    std::vector<std::string> text(shown.size());
    std::ranges::transform(shown, text.begin(), [](const KernelEvent* event) { return describe_event(*event); });
    return text;
  }

 private:
  const HostScope& at_;
  std::map<AdapterEvent, std::vector<const KernelEvent*>> lines_;
};

/// A PCI function. It has no `present` device while its driver recovers it, or after that has failed.
struct NicFunction {
  std::string device, pci_address;
  const Device* present = nullptr;
  const ReporterHistory *fw = nullptr, *fw_fatal = nullptr;
};

std::vector<NicFunction> nic_functions(const HostScope& at) {
  std::vector<NicFunction> functions;
  for (const Device& device : at.assessment.snapshot->devices)
    functions.push_back({device.name, device.pci ? device.pci->address : "", &device});
  for (const ReporterHistory& history : at.assessment.health) {
    const HealthReporter& reporter = *history.reporter;
    auto function = std::ranges::find_if(functions, [&](const NicFunction& f) {
      return f.device == reporter.device && f.pci_address == reporter.pci_address;
    });
    if (function == functions.end()) function = functions.insert(function, {reporter.device, reporter.pci_address});
    (reporter.fatal() ? function->fw_fatal : function->fw) = &history;
  }
  return functions;
}

/// A reporter's last error, if that may be recent.
struct ReportedError {
  std::optional<WallTime> at;
};

/// `logged` is the last line of the kernel log that accounts for the reporter's errors, if any does.
std::optional<ReportedError> reported_error(const HostScope& at, const ReporterHistory* history,
                                            const KernelEvent* logged) {
  if (history == nullptr || history->reporter->errors == 0) return std::nullopt;
  std::optional<WallTime> time = history->rose_at;
  if (!time && logged != nullptr) time = logged->at;
  if (!time && history->reporter->errors == 1) time = history->reporter->dumped_at;
  if (!time && at.options.verified_at) return std::nullopt;
  return is_recent(at, time.value_or(history->first_seen)) ? std::optional(ReportedError{time}) : std::nullopt;
}

std::string describe_reporter(const HealthReporter& reporter) {
  return fmt::format("devlink's reporter {}: {}, {}{}", reporter.name, count_of(reporter.errors, "error"),
                     reporter.fatal() ? fmt::format("{} recovered, ", format_count(reporter.recoveries)) : "",
                     reporter.in_error ? "state error" : "state healthy");
}

struct FirmwareVerdict {
  Severity severity;
  std::string what;
};

std::optional<FirmwareVerdict> judge_fatal_error(const HostScope& at, const NicFunction& nic, const AdapterLog& log) {
  using enum AdapterEvent;
  const auto reported = reported_error(at, nic.fw_fatal, log.last(FatalError));
  const std::optional<WallTime> time = log.recent(FatalError) != nullptr ? log.recent(FatalError)->at
                                       : reported                        ? reported->at
                                                                         : std::nullopt;
  const std::string had = "had a fatal firmware error" + (time ? " " + at_time(*time) : "");
  if (nic.fw_fatal != nullptr && nic.fw_fatal->reporter->in_error)
    return FirmwareVerdict{Severity::Critical, had + ", and has not recovered"};
  if (time) return FirmwareVerdict{Severity::Critical, had + ", which ended all its QPs"};
  if (reported) return FirmwareVerdict{Severity::Warning, had + " at some time since the driver was loaded"};
  return std::nullopt;
}

std::optional<FirmwareVerdict> judge_other_errors(const HostScope& at, const NicFunction& nic, const AdapterLog& log) {
  using enum AdapterEvent;
  if (const KernelEvent* stall = log.recent(Stall))
    return FirmwareVerdict{Severity::Critical, "had a firmware stall " + at_time(stall->at)};
  if (const KernelEvent* timeout = log.recent(CommandTimeout)) {
    const bool stuck = nic.present != nullptr && nic.present->stale;
    return FirmwareVerdict{stuck ? Severity::Critical : Severity::Warning,
                           "had a firmware command timeout " + at_time(timeout->at)};
  }
  if (const KernelEvent* syndrome = log.recent(Syndrome))
    return FirmwareVerdict{Severity::Warning, "reported a firmware syndrome " + at_time(syndrome->at)};
  // The driver logs a stall, but not a syndrome that is not fatal.
  const bool all_logged = nic.fw != nullptr && nic.fw->reporter->errors <= log.count(Stall);
  const auto reported = reported_error(at, nic.fw, all_logged ? log.last(Stall) : nullptr);
  if (!reported) return std::nullopt;
  return FirmwareVerdict{
      Severity::Warning,
      fmt::format("reported a firmware syndrome{} {}", at.host.kernel_events ? "" : " or a stall",
                  reported->at ? at_time(*reported->at) : "at some time since the driver was loaded")};
}

std::optional<Finding> firmware_finding(const HostScope& at, const NicFunction& nic) {
  using enum AdapterEvent;
  const AdapterLog log(at, nic.device, {KernelEventKind::Firmware});
  std::optional<FirmwareVerdict> verdict = judge_fatal_error(at, nic, log);
  if (auto other = judge_other_errors(at, nic, log); other && (!verdict || other->severity > verdict->severity))
    verdict = std::move(other);
  if (!verdict) return std::nullopt;
  Finding finding{.severity = verdict->severity,
                  .device = nic.device,
                  .summary = printable(nic.device == nic.pci_address ? "the NIC at " + nic.device : nic.device) + " " +
                             verdict->what,
                  .evidence = log.evidence({FatalError, Stall, CommandTimeout, Syndrome, Recovered}),
                  .causes = causes_at(at, "adapter_failure",
                                      {{"pci", nic.pci_address},
                                       {"devlink", nic.fw != nullptr || nic.fw_fatal != nullptr ? "yes" : ""}},
                                      verdict->severity == Severity::Critical ? Confidence::High : Confidence::Medium)};
  for (const ReporterHistory* history : {nic.fw_fatal, nic.fw}) {
    if (history != nullptr && history->reporter->errors > 0)
      finding.evidence.push_back(describe_reporter(*history->reporter));
  }
  if (nic.present == nullptr) finding.evidence.emplace_back("it has no RDMA device now");
  return finding;
}

RuleResult firmware_fault(const HostScope& at) {
  RuleResult result;
  for (const NicFunction& nic : nic_functions(at)) {
    if (auto finding = firmware_finding(at, nic)) result.findings.push_back(*std::move(finding));
  }
  const auto has_reporters = [](const Device& device) { return traits_of(device.driver).connectx; };
  if (at.host.health.empty() && std::ranges::any_of(at.assessment.snapshot->devices, has_reporters))
    result.unchecked = "devlink's health reporters were not read";
  return result;
}

/// The kernel log names a device and not a port, so its first port speaks for it.
bool speaks_for_device(const PortScope& at) {
  return &*std::ranges::find_if(at.device.ports, &Port::has_own_link) == &at.port;
}

/// Without the kernel log or a counter, silence would not mean health.
RuleResult nothing_seen(const PortScope& at, Signal signal) {
  if (at.host.kernel_events || at.activity[signal].total || !at.driver().connectx) return {};
  return Unchecked{"the kernel log was not read"};
}

RuleResult high_temperature(const PortScope& at) {
  const AdapterLog log(at, speaks_for_device(at) ? at.device.name : "", {KernelEventKind::Firmware});
  const KernelEvent* event = log.recent(AdapterEvent::HighTemperature);
  if (event == nullptr && at.count(Signal::ModuleOverheats) == 0) return nothing_seen(at, Signal::ModuleOverheats);
  Finding finding{.severity = Severity::Warning,
                  .summary = event != nullptr ? fmt::format("{} reported a high temperature {}",
                                                            printable(at.device.name), at_time(event->at))
                                              : at.name() + " has a transceiver that is too hot",
                  .evidence = log.evidence({AdapterEvent::HighTemperature})};
  append(finding.evidence, at.changes({Signal::ModuleOverheats}));
  if (event == nullptr) append(finding.evidence, cable_evidence(at));
  return finding;
}

RuleResult cable_error(const PortScope& at) {
  const AdapterLog log(at, speaks_for_device(at) ? at.device.name : "",
                       {KernelEventKind::Module, KernelEventKind::LinkUp});
  const KernelEvent* event = log.recent(AdapterEvent::CableError);
  const KernelEvent* plugged = log.last(AdapterEvent::CablePlugged);
  if (event != nullptr && plugged != nullptr && plugged->at > event->at) event = nullptr;
  if (event == nullptr && at.count(Signal::ModuleErrors) == 0) return nothing_seen(at, Signal::ModuleErrors);
  const bool lost = !at.port.active() && at.port.role == PortRole::Data;
  Finding finding{
      .severity = Severity::Warning,
      .summary = fmt::format("{} reported an error of its cable or transceiver{}, and is {} now", at.name(),
                             event != nullptr ? " " + at_time(event->at) : "", at.port.active() ? "up" : "down"),
      .evidence = log.evidence({AdapterEvent::CableError}),
      .causes = causes_at(at, "link_fault", {}, lost ? Confidence::High : Confidence::Medium)};
  append(finding.evidence, at.changes({Signal::ModuleErrors}));
  append(finding.evidence, outage_evidence(at));
  return finding;
}

RuleResult pcie_errors(const DeviceScope& at) {
  using enum AdapterEvent;
  if (!at.host.kernel_events)
    return at.device.pci && !at.device.pci->aer ? RuleResult(Unchecked{"the kernel log was not read"}) : RuleResult();
  struct Kind {
    AdapterEvent event;
    Severity severity;
    std::string_view what;
  };
  const AdapterLog log(at, at.device.name, {KernelEventKind::Pcie});
  for (const Kind& kind : {Kind{PcieFatal, Severity::Critical, "had a fatal PCIe error"},
                           Kind{PcieUncorrected, Severity::Warning, "had an uncorrected PCIe error"},
                           Kind{PcieCorrected, Severity::Info, "had a corrected PCIe error"},
                           Kind{LowSlotPower, Severity::Info, "found that its slot advertises too little power"}}) {
    const KernelEvent* event = log.recent(kind.event);
    if (event == nullptr) continue;
    return Finding{.severity = kind.severity,
                   .summary = fmt::format("{} {} {}", printable(at.device.name), kind.what, at_time(event->at)),
                   .evidence = log.evidence({PcieFatal, PcieUncorrected, PcieCorrected, LowSlotPower}),
                   .causes = kind.event == LowSlotPower
                                 ? causes_at(at, "slot_power")
                                 : causes_at(at, "adapter_failure", {},
                                             kind.event == PcieFatal ? Confidence::High : Confidence::Medium)};
  }
  return {};
}

}  // namespace

std::vector<Rule> adapter_rules() {
  return {{FindingId::FirmwareFault, firmware_fault},
          {FindingId::HighTemperature, high_temperature},
          {FindingId::CableError, cable_error},
          {FindingId::PcieErrors, pcie_errors}};
}

}  // namespace rdmatop::analysis
