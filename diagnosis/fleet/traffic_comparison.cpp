#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/host_list.hpp"
#include "core/units.hpp"
#include "diagnosis/fleet/comparisons.hpp"

namespace rdmatop::diagnosis {
namespace {

// Our choices. Collectives send the same through every NIC, apart from the roots and leaves of their trees.
constexpr double kLowShareOfTwins = 0.75, kUsualShareOfTwins = 0.85;
constexpr double kLeastBitsCompared = 1e6;

double quantile_of(std::vector<double> values, double share) {
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

struct TwinShare {
  std::size_t nic = 0, twins = 0;
  double share = 0, usual_bits = 0;
};

/// Nothing where the rail is idle, or so uneven that less is nothing unusual.
std::vector<TwinShare> shares_on_rail(const FleetNics& nics, const NicList& rail) {
  std::vector<double> rates;
  for (const std::size_t nic : rail) rates.push_back(*nics.ports[nic]->sent_bits_per_second);
  const double usual = quantile_of(rates, 0.5);
  const auto uneven = static_cast<std::size_t>(
      std::ranges::count_if(rates, [&](double rate) { return rate < kUsualShareOfTwins * usual; }));
  // Without a job to show for it, light traffic may be anything.
  const FleetPort& first = *nics.ports[rail.front()];
  const double least =
      std::max(kLeastBitsCompared, first.jobs.empty() ? first.link_bits_per_second.value_or(0) / 100 : 0);
  std::vector<TwinShare> shares;
  if (rail.size() < 2 || usual < least || uneven > std::max<std::size_t>(1, rail.size() / 10)) return shares;
  for (std::size_t i = 0; i < rail.size(); ++i) shares.push_back({rail[i], rail.size() - 1, rates[i] / usual, usual});
  return shares;
}

NicFault sends_less(const FleetNics& nics, const TwinShare& low, const std::string& job, Confidence confidence) {
  const std::string why = fmt::format("it sends {}, which is {} of the {} that {} sends in {} of {}",
                                      format_bit_rate(low.share * low.usual_bits), format_percent(low.share),
                                      format_bit_rate(low.usual_bits), nics.ports[low.nic]->device,
                                      count_of(low.twins, "other host"), job.empty() ? "the job" : job);
  return fault_at(nics.places, low.nic,
                  {.suspect = {.reason = SuspectReason::MovesLess,
                               .why = why,
                               .what = "moves less than its twins",
                               .confidence = confidence,
                               .causes = CauseList("slow_pcie fabric_congestion uneven_traffic").all()},
                   .rank = FaultRank::Slow,
                   .size = 1 - low.share});
}

void compare_in_job(const FleetNics& nics, const std::string& job, const NicList& members, Differences& found) {
  std::map<std::pair<std::string, int>, NicList> rails;
  for (const std::size_t nic : members) rails[{nics.ports[nic]->device, nics.ports[nic]->port}].push_back(nic);
  std::map<const FleetHost*, std::vector<TwinShare>> by_host;
  for (const auto& [name, rail] : rails) {
    for (const TwinShare& share : shares_on_rail(nics, rail)) by_host[nics.hosts[share.nic]].push_back(share);
  }
  std::vector<std::string> quiet_hosts;
  for (const auto& [host, shares] : by_host) {
    const double best = std::ranges::max(shares, {}, &TwinShare::share).share;
    // The ends of a pipeline send less through every NIC.
    if (shares.size() > 1 && best < kLowShareOfTwins) quiet_hosts.push_back(host->name);
    for (const TwinShare& each : shares) {
      const bool is_low = each.share < kLowShareOfTwins * (shares.size() > 1 ? std::min(best, 1.0) : 1);
      if (is_low && (shares.size() > 1 || each.twins > 1))
        found.faults.push_back(sends_less(nics, each, job, shares.size() > 1 ? Confidence::Medium : Confidence::Low));
    }
  }
  if (!quiet_hosts.empty()) {
    found.notes.push_back(
        fmt::format("Every NIC of {:.200} sends less than its twins in {}, which may be that host's part in it.",
                    compress_host_list(quiet_hosts), job.empty() ? "the job" : job));
  }
}

}  // namespace

Differences compare_traffic(const FleetNics& nics) {
  std::map<std::string, NicList> jobs;
  for (const std::size_t nic : nics.data) {
    const FleetPort& port = *nics.ports[nic];
    const FleetHost& host = *nics.hosts[nic];
    // A port's counters add up all the jobs that used it in the window.
    const bool is_comparable =
        host.data == HostData::Current && port.sent_bits_per_second && !port.inactive && !port.hung;
    if (is_comparable && nics.fleet.one_job && (host.jobs.empty() || !port.jobs.empty())) jobs[""].push_back(nic);
    if (is_comparable && !nics.fleet.one_job && port.jobs.size() == 1) jobs[*port.jobs.begin()].push_back(nic);
  }
  Differences found;
  for (const auto& [job, members] : jobs) compare_in_job(nics, job, members, found);
  return found;
}

}  // namespace rdmatop::diagnosis
