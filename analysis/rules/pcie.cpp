// The PCIe links between a NIC and its root port: their speed, and their AER counts.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/links/pcie_path.hpp"
#include "analysis/rules/rules.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

double pcie_path_bits(const Device& device) {
  const std::vector<PcieLink> links = device.pci ? pcie_links(*device.pci) : std::vector<PcieLink>();
  const auto bits = [](const PcieLink& link) { return link.now.bits_per_second(); };
  return links.empty() ? 0 : bits(std::ranges::min(links, {}, bits));
}

StepValues ends_of(const PcieLink& link) { return {{"upper_end", link.upper}, {"pci", link.lower}}; }

RuleResult slow_pcie(const PortScope& at) {
  const auto link = at.device.pci && !at.device.assignable ? weakest_pcie_link(*at.device.pci) : std::nullopt;
  if (!link) return {};
  const double carries = link->now.bits_per_second();
  const auto needs = static_cast<double>(at.port.capacity_bits_per_second().value_or(0));
  const bool slower_than_others = std::ranges::any_of(
      at.same_model_ports(), [&](const PortRef& other) { return pcie_path_bits(*other.device) > carries; });
  const bool matters = at.port.role == PortRole::Data && (slower_than_others || carries < needs);
  Finding finding{.evidence = {fmt::format(
                      "PCIe carries at most {}, and the port {}{}", format_bit_rate(carries), format_bit_rate(needs),
                      slower_than_others ? "; other cards of this model have a faster path" : "")}};
  if (link->degraded()) {
    finding.severity = matters ? Severity::Warning : Severity::Info;
    finding.summary = link->upper.empty()
                          ? fmt::format("{} has a PCIe link of {}, but the card supports {}", at.name(),
                                        link->now.text(), link->possible.text())
                          : fmt::format("{} is behind a PCIe link of {}, {}, but both ends support {}", at.name(),
                                        link->now.text(), link->place(), link->possible.text());
    finding.causes = causes_at(at, "slow_pcie", ends_of(*link));
    if (link->lower != at.device.pci->address)
      finding.evidence.emplace_back("that link is above a PCIe switch, which may be on the card itself");
    return finding;
  }
  if (!matters || link->lower_max.bits_per_second() <= carries) return {};
  finding.summary = fmt::format("{} is behind a slot of {}, {}, though what is in it supports {}", at.name(),
                                link->now.text(), link->place(), link->lower_max.text());
  finding.causes = causes_at(at, "slower_slot", ends_of(*link));
  return finding;
}

std::optional<Finding> aer_finding(const DeviceScope& at, const AerActivity& aer) {
  constexpr std::uint64_t kFewestCorrected = 10;
  const auto is_recent = [&](const std::optional<WallTime>& time) {
    return time && to_seconds(at.assessment.snapshot->wall_time - *time) <= at.thresholds.fault_seconds;
  };
  const bool own = aer.address == at.device.pci->address;
  const std::string name = printable(at.device.name);
  const std::string who = own ? name : fmt::format("{} is behind the bridge {}, which", name, printable(aer.address));
  StepValues ends{{"pci", aer.address}};
  Finding finding{.evidence = {"from the AER counts of " + printable(aer.address)}};
  for (const PcieLink& link : pcie_links(*at.device.pci)) {
    if (link.upper != aer.address && link.lower != aer.address) continue;
    ends = ends_of(link);
    finding.evidence.push_back(fmt::format("that is an end of the link {}", link.place()));
  }
  const double rate = aer.corrected == 0 ? 0 : static_cast<double>(aer.corrected) / to_seconds(aer.corrected_span);
  const bool many = aer.corrected >= kFewestCorrected && rate >= at.thresholds.pcie_corrected_rate;
  if (is_recent(aer.fatal_at)) {
    finding.severity = Severity::Critical;
    finding.summary = fmt::format("{} had a fatal PCIe error at {}", who, format_clock(*aer.fatal_at));
    finding.causes = causes_at(at, "adapter_failure", {}, own ? Confidence::High : Confidence::Medium);
  } else if (is_recent(aer.nonfatal_at) && (own || !many)) {
    finding.severity = own ? Severity::Warning : Severity::Info;
    finding.summary = fmt::format("{} had an uncorrected PCIe error at {}", who, format_clock(*aer.nonfatal_at));
    finding.causes = causes_at(at, "adapter_failure", {}, Confidence::Medium);
  } else if (aer.corrected > 0) {
    finding.severity = many ? Severity::Warning : Severity::Info;
    finding.summary = fmt::format("{} had {} in {}", who, count_of(aer.corrected, "corrected PCIe error"),
                                  format_duration(aer.corrected_span));
    finding.causes = causes_at(at, "pcie_signal", ends);
  } else {
    return std::nullopt;
  }
  return finding;
}

RuleResult aer_errors(const DeviceScope& at) {
  RuleResult result;
  for (const AerActivity& aer : at.usage.aer) {
    if (auto finding = aer_finding(at, aer)) result.findings.push_back(*std::move(finding));
  }
  return result;
}

}  // namespace

std::vector<Rule> pcie_rules() {
  return {{FindingId::LinkDegraded, slow_pcie, Ports::Active}, {FindingId::PcieErrors, aer_errors}};
}

}  // namespace rdmatop::analysis
