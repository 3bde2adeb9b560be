#include <fmt/core.h>

#include <algorithm>

#include "analysis/rules/rules.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

constexpr std::string_view kReadKernelLog = "dmesg -T | grep -iE 'mlx|bnxt|irdma|ionic|efa|infiniband|pcie' | tail -30";

/// What every ordinary user lacks is no alarm. What costs only one rule is listed as not checked by that rule.
std::optional<Severity> severity_of(BlindspotKind kind) {
  switch (kind) {
    case BlindspotKind::NoSysfs:
    case BlindspotKind::PidNamespace:
    case BlindspotKind::NetNamespace:
    case BlindspotKind::NoNetlink:
    case BlindspotKind::TooManyDevices: return Severity::Warning;
    case BlindspotKind::ProcessDetails: return Severity::Info;
    case BlindspotKind::NoCgroups:
    case BlindspotKind::NoVerbs: return std::nullopt;
  }
  return std::nullopt;
}

std::optional<Finding> blindspot_finding(const Host& host) {
  const auto severity = [](const Blindspot& spot) { return severity_of(spot.kind); };
  const auto worst = std::ranges::max_element(host.blindspots, {}, severity);
  if (worst == host.blindspots.end() || !severity(*worst)) return std::nullopt;
  Finding finding{.severity = *severity(*worst), .summary = printable(worst->what)};
  for (const Blindspot& spot : host.blindspots) {
    finding.evidence.push_back(&spot == &*worst ? fmt::format("blind spot: {}", name_of(spot.kind))
                                                : "also: " + printable(spot.what));
    if (!spot.hint.empty()) finding.next.push_back("# " + printable(spot.hint));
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
      .next = {std::string(kReadKernelLog)}};
  append(finding.evidence, kernel_evidence(at.host, device.name));
  return finding;
}

Finding vanished_device(const HostScope& at, const VanishedDevice& device) {
  // A VF leaves whenever it is given to a container or a virtual machine.
  const bool handed_over = device.pci && device.pci->virtual_function;
  Finding finding{.severity = handed_over ? Severity::Info : Severity::Critical,
                  .device = device.name,
                  .summary = fmt::format("{} has vanished{}", printable(device.name),
                                         handed_over ? "; it is a VF, and may have been given to a container" : ""),
                  .evidence = {"last seen at " + format_date_time(device.last_seen)},
                  .next = {std::string(kReadKernelLog)}};
  append(finding.evidence, kernel_evidence(at.host, device.name));
  if (device.pci)
    finding.next.push_back(fmt::format("lspci -s {}  # is it still on the bus?", shell_quote(device.pci->address)));
  return finding;
}

}  // namespace

RuleResult acs_enabled(const DeviceScope& at) {
  if (!at.device.pci) return {};
  const auto& bridges = at.device.pci->acs_bridges;
  if (!bridges) return Unchecked{"the bridges above it were not read, which takes root"};
  if (bridges->empty()) return {};
  const bool gpus = at.host.gpus.nvidia + at.host.gpus.amd > 0;
  return Finding{
      .severity = gpus ? Severity::Warning : Severity::Info,
      .summary =
          fmt::format("ACS above {} sends peer-to-peer traffic through the CPU, which slows or breaks GPUDirect RDMA",
                      printable(at.device.name)),
      .evidence = {"redirecting bridges: " + printable(join(*bridges, ", ")),
                   gpus ? "a virtual machine needs ACS; bare metal does not" : "no GPU was found on this host"},
      .next = {fmt::format("lspci -vvv -s {} | grep ACSCtl", shell_quote(bridges->front())),
               "# on bare metal, turn ACS off in the BIOS"}};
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
                 .next = {gpus.nvidia > 0 ? "modprobe nvidia_peermem"
                                          : "# use a kernel with CONFIG_PCI_P2PDMA and CONFIG_DMABUF_MOVE_NOTIFY",
                          "# with NCCL_DEBUG=INFO, a job's log says GDRDMA where it works"}};
}

RuleResult device_missing(const HostScope& at) {
  RuleResult result;
  for (const VanishedDevice& device : at.assessment.vanished) result.findings.push_back(vanished_device(at, device));
  const std::vector<Device>& devices = at.assessment.snapshot->devices;
  if (devices.size() >= at.options.expected_devices.value_or(0)) return result;

  std::vector<std::string> present;
  present.reserve(devices.size());
  for (const Device& device : devices) present.push_back(printable(device.name));
  result.findings.push_back(
      {.severity = Severity::Critical,
       .summary = fmt::format("found {} of the {} expected", devices.size(),
                              count_of(*at.options.expected_devices, "RDMA device")),
       .evidence = {at.host.absence ? printable(at.host.absence->reason) : "present: " + join(present, ", ")},
       .next = {"lspci | grep -iE 'infiniband|ethernet'  # is the card on the bus?", std::string(kReadKernelLog)}});
  return result;
}

RuleResult limited_visibility(const HostScope& at) {
  RuleResult result;
  if (auto finding = blindspot_finding(at.host)) result.findings.push_back(*std::move(finding));
  for (const Device& device : at.assessment.snapshot->devices) {
    if (device.stale) result.findings.push_back(stuck_device(at, device));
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

}  // namespace rdmatop::analysis
