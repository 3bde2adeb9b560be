#include "analysis/links/pcie_path.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace rdmatop::analysis {
namespace {

/// The bridges and then the NIC.
std::vector<PciBridge> pcie_ends(const PciFunction& pci) {
  std::vector<PciBridge> ends = pci.bridges;
  ends.push_back({pci.address, pci.gigatransfers, pci.max_gigatransfers, pci.width, pci.max_width, pci.aer});
  return ends;
}

std::optional<PcieLink> link_seen_from(const PciBridge& end) {
  if (!end.gigatransfers || !end.width) return std::nullopt;
  const PcieRate most{end.max_gigatransfers.value_or(*end.gigatransfers), end.max_width.value_or(*end.width)};
  return PcieLink{"", end.address, {*end.gigatransfers, *end.width}, most, most};
}

PcieRate lesser(const PcieRate& a, const PcieRate& b) {
  return {std::min(a.gigatransfers, b.gigatransfers), std::min(a.width, b.width)};
}

}  // namespace

double PcieRate::bits_per_second() const {
  const double coding = gigatransfers < 8 ? 8.0 / 10 : gigatransfers < 64 ? 128.0 / 130 : 242.0 / 256;
  return gigatransfers * 1e9 * coding * static_cast<double>(width);
}

std::string PcieRate::text() const { return fmt::format("{:g} GT/s x{}", gigatransfers, width); }

std::string PcieLink::place() const {
  return printable(upper.empty() ? "at " + lower : fmt::format("between {} and {}", upper, lower));
}

std::vector<PcieLink> pcie_links(const PciFunction& pci) {
  std::vector<PciBridge> ends = pcie_ends(pci);
  std::vector<PcieLink> links;
  for (; !ends.empty(); ends.resize(ends.size() - std::min<std::size_t>(2, ends.size()))) {
    std::optional<PcieLink> link = link_seen_from(ends.back());
    const auto above = ends.size() < 2 ? std::nullopt : link_seen_from(ends[ends.size() - 2]);
    // A hypervisor's bridges have made-up speeds. No real link runs above what one of its ends supports.
    const bool virtual_bridge =
        link && above &&
        (link->now.gigatransfers > above->possible.gigatransfers || link->now.width > above->possible.width);
    const bool is_nic = ends.back().address == pci.address;
    if (link && above && !virtual_bridge) {
      links.push_back({above->lower, link->lower, lesser(link->now, above->now),
                       lesser(link->possible, above->possible), link->lower_max});
    } else if (link && is_nic) {
      links.push_back(*link);
    }
    // Above a VF, which has no link of its own, all bridges are the hypervisor's.
    if (virtual_bridge || (is_nic && !link && pci.virtual_function)) break;
  }
  return links;
}

std::optional<PcieLink> weakest_pcie_link(const PciFunction& pci) {
  const std::vector<PcieLink> links = pcie_links(pci);
  if (links.empty()) return std::nullopt;
  return std::ranges::min(links, {},
                          [](const PcieLink& link) { return std::pair(!link.degraded(), link.now.bits_per_second()); });
}

std::optional<AerCounts> aer_of_path(const PciFunction& pci) {
  std::optional<AerCounts> sum;
  for (const PciBridge& end : pcie_ends(pci)) {
    if (!end.aer) continue;
    const AerCounts so_far = sum.value_or(AerCounts{});
    sum = {so_far.corrected + end.aer->corrected, so_far.nonfatal + end.aer->nonfatal, so_far.fatal + end.aer->fatal};
  }
  return sum;
}

std::vector<AerActivity> AerTracker::update(const PciFunction& pci, MonoTime now, WallTime wall_time) {
  constexpr Duration kCorrectedWindow = 1min;
  std::vector<AerActivity> risen;
  for (const PciBridge& end : pcie_ends(pci)) {
    if (!end.aer) continue;
    Track& track = tracks_.try_emplace(end.address, Track{*end.aer, {}, {end.address}}).first->second;
    AerActivity& activity = track.activity;
    if (end.aer->fatal > track.last.fatal) activity.fatal_at = wall_time;
    if (end.aer->nonfatal > track.last.nonfatal) activity.nonfatal_at = wall_time;
    track.last = *end.aer;
    track.corrected.add(now, end.aer->corrected, kCorrectedWindow);
    activity.corrected = track.corrected.rise().value_or(0);
    activity.corrected_span = track.corrected.span();
    if (activity.fatal_at || activity.nonfatal_at || activity.corrected > 0) risen.push_back(activity);
  }
  return risen;
}

}  // namespace rdmatop::analysis
