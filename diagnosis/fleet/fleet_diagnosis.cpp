#include "diagnosis/fleet/fleet_diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/host_list.hpp"
#include "core/units.hpp"
#include "diagnosis/fleet/comparisons.hpp"
#include "diagnosis/fleet/own_faults.hpp"
#include "diagnosis/fleet/retransmits.hpp"

namespace rdmatop::diagnosis {
namespace {

bool is_partly_hidden(const FleetHost& host) {
  return host.findings.contains(FindingId::LimitedVisibility) || (host.answers() && host.ports.empty());
}

void note_missing_data(FleetVerdict& verdict) {
  const auto note = [&](std::string_view text, const std::function<bool(const FleetHost&)>& applies) {
    std::vector<std::string> hosts;
    for (const FleetHost& host : verdict.fleet.hosts) {
      if (applies(host)) hosts.push_back(host.name);
    }
    if (!hosts.empty())
      verdict.notes.push_back(
          fmt::format("{}: {} ({:.200}).", text, count_of(hosts.size(), "host"), compress_host_list(hosts)));
  };
  const auto with = [](HostData data) { return [data](const FleetHost& host) { return host.data == data; }; };
  note("No data, since their scrapes fail or have stopped", with(HostData::Silent));
  note("No data, since their last scrape failed", with(HostData::MissedScrape));
  note("No data, since Prometheus no longer scrapes them", with(HostData::Removed));
  note("Stale data, since their exporters answer with an old sample", with(HostData::Stale));
  note("Partial data, from only a part of the window", with(HostData::Partial));
  note("Partial data, since their exporters see no port, or not all that they need", is_partly_hidden);
}

}  // namespace

std::size_t FleetVerdict::hosts_with(HostData data) const {
  return std::ranges::count(fleet.hosts, data, &FleetHost::data);
}

bool FleetVerdict::lacks_most_data() const {
  const std::size_t usable = std::ranges::count_if(
      fleet.hosts, [](const FleetHost& host) { return host.data <= HostData::Partial && !host.ports.empty(); });
  return usable == 0 || 2 * usable < fleet.hosts.size() - hosts_with(HostData::Removed);
}

std::string FleetVerdict::summary() const {
  std::size_t ports = 0;
  for (const FleetHost& host : fleet.hosts) ports += host.ports.size();
  const std::string found = !suspects.empty()   ? count_of(suspects.size(), "suspect")
                            : lacks_most_data() ? "Too little current data to find a suspect"
                                                : "No suspect";
  return fmt::format("{} among {} and {}", found, count_of(fleet.hosts.size(), "host"), count_of(ports, "port"));
}

FleetVerdict diagnose_fleet(Fleet fleet, const Thresholds& thresholds) {
  FleetVerdict verdict{std::move(fleet)};
  verdict.notes = verdict.fleet.notes;
  note_missing_data(verdict);
  const FleetNics nics(verdict.fleet);
  std::vector<NicFault> faults = find_own_faults(nics, thresholds);
  for (const Differences& found : {compare_settings(nics), compare_traffic(nics)}) {
    faults.insert(faults.end(), found.faults.begin(), found.faults.end());
    verdict.notes.insert(verdict.notes.end(), found.notes.begin(), found.notes.end());
  }
  faults = combine_faults(nics.places, nics.data, std::move(faults));
  verdict.affected = explain_retransmits(nics, thresholds, faults);
  // A single flap that has hurt nobody is not urgent.
  for (NicFault& fault : faults) {
    if (fault.rank == FaultRank::Failure && fault.severity < Severity::Critical &&
        fault.suspect.confidence < Confidence::High)
      fault.rank = FaultRank::OldFailure;
  }
  faults = combine_faults(nics.places, nics.data, std::move(faults));
  const auto whole_seconds = [](WallTime time) {
    return format_iso_time(std::chrono::ceil<std::chrono::seconds>(time));
  };
  verdict.suspects = advise_on(
      nics.places, faults,
      {{"since", whole_seconds(verdict.fleet.at - verdict.fleet.window)}, {"until", whole_seconds(verdict.fleet.at)}});
  return verdict;
}

}  // namespace rdmatop::diagnosis
