#include <fmt/format.h>

#include <algorithm>

#include "analysis/rules/rules.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// A permission that every ordinary user lacks is a note. One that affects a single rule is listed as not checked.
std::optional<Severity> severity_of(BlindspotKind kind) {
  switch (kind) {
    case BlindspotKind::NoSysfs:
    case BlindspotKind::PidNamespace:
    case BlindspotKind::NetNamespace:
    case BlindspotKind::NoNetlink:
    case BlindspotKind::TooManyDevices: return Severity::Warning;
    case BlindspotKind::HiddenVfs:
    case BlindspotKind::ProcessDetails: return Severity::Info;
    case BlindspotKind::NoCgroups:
    case BlindspotKind::NoVerbs: return std::nullopt;
  }
  return std::nullopt;
}

std::optional<Finding> blindspot_finding(const HostScope& at) {
  const Host& host = at.host;
  const auto severity = [](const Blindspot& spot) { return severity_of(spot.kind); };
  const auto worst = std::ranges::max_element(host.blindspots, {}, severity);
  if (worst == host.blindspots.end() || !severity(*worst)) return std::nullopt;
  Finding finding{
      .severity = *severity(*worst), .summary = printable(worst->what), .causes = causes_at(at, "restricted")};
  for (const Blindspot& spot : host.blindspots) {
    finding.evidence.push_back(&spot == &*worst ? fmt::format("blind spot: {}", name_of(spot.kind))
                                                : "also: " + printable(spot.what));
    if (!spot.hint.empty()) finding.evidence.push_back("to fix that: " + printable(spot.hint));
  }
  return finding;
}

Finding stuck_device(const HostScope& at, const Device& device) {
  const Snapshot& snapshot = *at.assessment.snapshot;
  Finding finding{
      .severity = Severity::Warning,
      .device = device.name,
      .summary = fmt::format("{} does not answer, so nothing on it was checked: its driver or firmware may be stuck",
                             printable(device.name)),
      .evidence = {device.read_at == MonoTime{}
                       ? "its first read has not returned"
                       : fmt::format("it last answered {} ago", format_duration(snapshot.taken_at - device.read_at))},
      .causes = causes_at(at, "adapter_failure", {{"pci", device.pci ? device.pci->address : ""}}, Confidence::Medium)};
  append(finding.evidence, kernel_evidence(at.host, device.name));
  return finding;
}

Finding vanished_device(const HostScope& at, const VanishedDevice& device) {
  Finding finding{
      .severity = device.may_leave ? Severity::Info : Severity::Critical,
      .device = device.name,
      .summary = fmt::format("{} has disappeared{}", printable(device.name),
                             device.may_leave ? "; it is a VF or SF, and may have been given to a container" : ""),
      .evidence = {"last seen at " + format_date_time(device.last_seen)},
      .causes = causes_at(at, "adapter_failure", {{"pci", device.pci ? device.pci->address : ""}})};
  append(finding.evidence, kernel_evidence(at.host, device.name));

  return finding;
}

RuleResult acs_enabled(const DeviceScope& at) {
  if (!at.device.pci) return {};
  if (at.host.gpus.data_direct) return Unchecked{"Data Direct needs its own ACS settings; run 'rdma_topo check'"};
  const auto& bridges = at.device.pci->acs_bridges;
  if (!bridges) return Unchecked{"the bridges above it were not read, which takes root"};
  if (bridges->empty()) return {};
  // Recordings of 0.1.0 list bridges with no GPU below them too.
  const bool gpus = at.host.gpus.nvidia + at.host.gpus.amd > 0;
  return Finding{
      .severity = gpus ? Severity::Warning : Severity::Info,
      .summary =
          fmt::format("ACS sends traffic between {} and its GPU through the CPU, which slows or breaks GPUDirect RDMA",
                      printable(at.device.name)),
      .evidence = {"redirecting bridges: " + printable(join(*bridges, ", ")),
                   gpus ? "a virtual machine needs ACS; bare metal does not" : "no GPU was found on this host"},
      .causes = causes_at(at, "acs_enabled", {{"bridge", bridges->front()}})};
}

RuleResult gpudirect_missing(const HostScope& at) {
  const Gpus& gpus = at.host.gpus;
  if (gpus.nvidia + gpus.amd == 0 || gpus.peer_memory || gpus.dma_buf.value_or(false)) return {};
  return Finding{.severity = gpus.dma_buf ? Severity::Warning : Severity::Info,
                 .summary = fmt::format("{} no peer-memory module, and DMA-BUF {}: transfers {} through host memory",
                                        count_of(gpus.nvidia + gpus.amd, "GPU has", "GPUs have"),
                                        gpus.dma_buf ? "is not available" : "could not be confirmed",
                                        gpus.dma_buf ? "go" : "may go"),
                 .evidence = {fmt::format("{} NVIDIA and {} AMD GPUs, kernel {}", gpus.nvidia, gpus.amd,
                                          printable(at.host.kernel_release))},
                 .causes = causes_at(at, "no_gpudirect", {{"nvidia", gpus.nvidia > 0 ? "yes" : ""}})};
}

RuleResult device_missing(const HostScope& at) {
  RuleResult result;
  for (const VanishedDevice& device : at.assessment.vanished) result.findings.push_back(vanished_device(at, device));
  std::vector<std::string> nics, others;
  for (const Device& device : at.assessment.snapshot->devices)
    (is_nic(device) ? nics : others).push_back(printable(device.name));
  if (nics.size() >= at.options.expected_devices.value_or(0)) return result;
  Finding& few = result.findings.emplace_back(
      Finding{.severity = Severity::Critical,
              .summary = fmt::format("found {} of the {} expected", nics.size(),
                                     count_of(*at.options.expected_devices, "RDMA device")),
              .evidence = {at.host.absence ? printable(at.host.absence->reason) : "present: " + join(nics, ", ")}});
  if (!others.empty())
    few.evidence.push_back("VFs, SFs and management functions are not counted: " + join(others, ", "));
  return result;
}

RuleResult limited_visibility(const HostScope& at) {
  RuleResult result;
  if (auto finding = blindspot_finding(at)) result.findings.push_back(*std::move(finding));
  for (const Device& device : at.assessment.snapshot->devices) {
    // A device that has just appeared is stale too, until its first read ends.
    const auto failed = [&](const ReaderStatus& reader) { return reader.device == device.name && !reader.ok; };
    if (device.stale && (device.read_at != MonoTime{} || std::ranges::any_of(at.assessment.snapshot->readers, failed)))
      result.findings.push_back(stuck_device(at, device));
  }
  std::vector<std::string> failures;
  for (const ReaderStatus& reader : at.assessment.snapshot->readers) {
    if (reader.ok || reader.reader == "registers") continue;
    failures.push_back(printable(fmt::format("reading {} {}failed: {}", reader.reader,
                                             reader.device.empty() ? "" : "of " + reader.device + " ", reader.error)));
  }
  result.unchecked = join(failures, "; ");
  return result;
}

}  // namespace

std::vector<Rule> host_rules() {
  return {{FindingId::AcsEnabled, acs_enabled},
          {FindingId::GpudirectMissing, gpudirect_missing},
          {FindingId::DeviceMissing, device_missing},
          {FindingId::LimitedVisibility, limited_visibility}};
}

}  // namespace rdmatop::analysis
