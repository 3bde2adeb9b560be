#include "diagnosis/fleet/retransmits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "catalog/drivers.hpp"
#include "catalog/symptoms.hpp"
#include "core/host_list.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/fleet/own_faults.hpp"
#include "diagnosis/nics/shared_switches.hpp"

namespace rdmatop::diagnosis {
namespace {

constexpr std::string_view kRetransmits = "retransmits or is slowed";

double retransmits_of(const FleetPort& port) {
  return port.increase_of(Signal::AckTimeouts) + port.increase_of(Signal::SequenceNaks);
}

std::vector<std::string> symptoms_of(const FleetPort& port, Duration window, const Thresholds& thresholds) {
  std::vector<std::string> symptoms;
  const double bytes = port.sent_bits_per_second.value_or(0) / 8;
  const double packets = port.increases.contains(Signal::TxPackets) ? port.increase_of(Signal::TxPackets)
                                                                    : bytes * to_seconds(window) / 4096;
  const auto count = [&](Signal signal, double least, double ratio, std::string_view noun,
                         std::string_view plural = {}) {
    const double events = port.increase_of(signal);
    if (events > 0 && events >= std::max(least, ratio * packets))
      symptoms.push_back("about " + count_of(static_cast<std::uint64_t>(std::clamp(events, 1.0, 1e18)), noun, plural));
  };
  count(Signal::SequenceNaks, thresholds.loss_events, thresholds.loss_ratio, "sequence NAK");
  // Soft-RoCE's timer also fires on a healthy link.
  if (!traits_of(port.driver).software)
    count(Signal::AckTimeouts, thresholds.timeout_events, thresholds.timeout_ratio, "ACK timeout");
  count(Signal::RetriesExceeded, 0, 0, "QP out of retries", "QPs out of retries");
  for (const auto& [id, finding] : port.findings) {
    const bool is_icrc = id == FindingId::LinkErrors && port.increase_of(Signal::BadIcrc) > 0;
    if (info_of(id).kind == FindingKind::Traffic || id == FindingId::PfcStorm || is_icrc)
      symptoms.emplace_back(name_of(id));
  }
  return symptoms;
}

/// Healthy fabrics are congested at times, and a job that is cancelled leaves QPs in error.
bool is_only_an_aftereffect(const FleetPort& port, Duration window, const Thresholds& thresholds) {
  FleetPort without = port;
  without.findings.erase(FindingId::Congestion);
  without.findings.erase(FindingId::QpErrorState);
  return symptoms_of(without, window, thresholds).empty();
}

class RetransmitSearch {
 public:
  RetransmitSearch(const FleetNics& nics, const Thresholds& thresholds, std::vector<NicFault>& faults)
      : nics_(nics), thresholds_(thresholds), faults_(faults), victims_(faults.size()) {
    for (const std::size_t nic : nics.data) {
      if (!symptoms_of(*nics.ports[nic], nics.fleet.window, thresholds).empty()) left_.insert(nic);
    }
    for (const NicFault& fault : faults) {
      if (fault.rank != FaultRank::Failure) continue;
      for (const std::size_t nic : fault.nics) left_.erase(nic);
    }
  }

  NicList run() {
    find_switches(/*only_if_apart=*/true);
    explain_by_faults(/*on_own_rail=*/true);
    find_switches(/*only_if_apart=*/false);
    explain_by_faults(/*on_own_rail=*/true);
    explain_by_faults(/*on_own_rail=*/false);
    find_one_that_stands_out();
    explain_by_faults(/*on_own_rail=*/true);
    NicList explained;
    for (std::size_t i = 0; i < victims_.size(); ++i) {
      if (victims_[i].empty()) continue;
      std::ranges::sort(victims_[i]);
      const std::vector<std::string> hosts = hosts_at(nics_.places, victims_[i]);
      faults_[i].suspect.why += fmt::format(". It can explain the retransmits on {}, which {} no failure of {} own",
                                            hosts.size() == 1 ? hosts.front() : count_of(hosts.size(), "host"),
                                            hosts.size() == 1 ? "has" : "have", hosts.size() == 1 ? "its" : "their");
      faults_[i].severity = Severity::Critical;
      faults_[i].victims = victims_[i].size();
      explained.insert(explained.end(), victims_[i].begin(), victims_[i].end());
    }
    name_the_rest();
    std::ranges::sort(explained);
    return explained;
  }

 private:
  std::set<std::string> jobs_at(const NicFault& fault) const {
    std::set<std::string> jobs;
    for (const std::size_t nic : fault.nics) jobs.insert(nics_.hosts[nic]->jobs.begin(), nics_.hosts[nic]->jobs.end());
    const auto host = std::ranges::find(nics_.fleet.hosts, fault.suspect.host, &FleetHost::name);
    return host == nics_.fleet.hosts.end() ? jobs : host->jobs;
  }

  /// Only a Slurm job has one id on all its hosts, so others cannot be told apart.
  bool may_talk_to(std::size_t nic, const std::set<std::string>& jobs) const {
    const std::set<std::string>& own = nics_.hosts[nic]->jobs;
    const auto is_slurm = [](const std::string& job) { return job.starts_with("slurm:"); };
    return nics_.fleet.one_job || std::ranges::none_of(own, is_slurm) ||
           std::ranges::any_of(own, [&](const std::string& job) { return jobs.contains(job); });
  }

  bool can_cause_loss(const NicFault& fault) const {
    const auto was_idle = [&](std::size_t nic) {
      return nics_.ports[nic]->sent_bits_per_second == 0.0 && nics_.ports[nic]->jobs.empty();
    };
    if (fault.rank != FaultRank::SilentHost)
      return fault.rank <= FaultRank::SharedPath && (fault.nics.empty() || !std::ranges::all_of(fault.nics, was_idle));
    return WallTime(from_seconds(fault.size)) > nics_.fleet.at - nics_.fleet.window;
  }

  void explain_by_faults(bool on_own_rail) {
    victims_.resize(faults_.size());
    for (std::size_t i = 0; i < faults_.size() && !left_.empty(); ++i) {
      const NicFault& fault = faults_[i];
      // An exporter can be down on a healthy host, so a switch that fits goes first.
      if (!can_cause_loss(fault) || (on_own_rail && fault.rank == FaultRank::SilentHost)) continue;
      const std::set<std::string> jobs = jobs_at(fault);
      std::erase_if(left_, [&](std::size_t nic) {
        const bool fits =
            !on_own_rail || fault.suspect.device.empty() || fault.suspect.device == nics_.ports[nic]->device;
        if (!fits || !may_talk_to(nic, jobs)) return false;
        victims_[i].push_back(nic);
        return true;
      });
    }
  }

  NicList unexplained() const {
    NicList nics;
    std::ranges::copy_if(left_, std::back_inserter(nics), [&](std::size_t nic) {
      return !is_only_an_aftereffect(*nics_.ports[nic], nics_.fleet.window, thresholds_);
    });
    return nics;
  }

  /// Nearly all that retransmit are on this one switch, and nothing ties a known fault to them.
  bool stands_apart(const NicGroup& group, std::size_t affected) const {
    const std::set<std::string> jobs = jobs_at({.nics = group.affected});
    const auto is_tied = [&](const NicFault& fault) {
      const auto is_shared = [&](const std::string& job) { return jobs.contains(job); };
      const auto is_on_it = [&](std::size_t nic) { return nics_.places[nic].switch_name == group.switch_name; };
      return can_cause_loss(fault) &&
             (std::ranges::any_of(jobs_at(fault), is_shared) || std::ranges::any_of(fault.nics, is_on_it));
    };
    return !group.switch_name.empty() && 4 * group.affected.size() >= 3 * affected &&
           std::ranges::none_of(faults_, is_tied);
  }

  /// A job that fails by itself has symptoms on every switch and rail that it uses, so the rest must look better.
  void find_switches(bool only_if_apart) {
    const NicList affected = unexplained();
    const std::set<std::string> jobs = jobs_at({.nics = affected});
    NicList busy;
    std::ranges::copy_if(nics_.data, std::back_inserter(busy), [&](std::size_t nic) {
      const FleetPort& port = *nics_.ports[nic];
      const bool is_idle = port.inactive || port.sent_bits_per_second == 0.0 || (!jobs.empty() && port.jobs.empty());
      return left_.contains(nic) || (!is_idle && may_talk_to(nic, jobs));
    });
    for (const NicGroup& group : find_shared_switches(nics_.places, busy, affected)) {
      const std::size_t others = busy.size() - group.all.size(),
                        affected_others = affected.size() - group.affected.size();
      if (others == 0 || 2 * affected_others * group.all.size() > group.affected.size() * others) continue;
      if (only_if_apart && !stands_apart(group, affected.size())) continue;
      NicFault fault =
          switch_fault(nics_.places, group, kRetransmits,
                       {.suspect = {.confidence = Confidence::Medium,
                                    .causes = CauseList("fabric_loss switch_fault fabric_congestion").all()},
                        .rank = FaultRank::SharedPath,
                        .severity = Severity::Critical});
      fault.suspect.why += fmt::format(". None has physical errors of its own. Elsewhere {} of {} do the same",
                                       format_count(affected_others), count_of(others, "busy NIC"));
      faults_.push_back(std::move(fault));
      for (const std::size_t nic : group.affected) left_.erase(nic);
    }
  }

  NicFault retransmitter(std::size_t nic) const {
    const FleetPort& port = *nics_.ports[nic];
    return fault_at(
        nics_.places, nic,
        {.suspect = {.reason = SuspectReason::Retransmits,
                     .why = fmt::format("it had {} {}, and no physical errors. The fault may be anywhere on its paths",
                                        join(symptoms_of(port, nics_.fleet.window, thresholds_), ", "),
                                        in_window(nics_.fleet)),
                     .what = std::string(kRetransmits),
                     .causes = CauseList("fabric_loss peer_down").all()},
         .rank = FaultRank::Symptom,
         .size = retransmits_of(port)});
  }

  /// A NIC whose path drops everything retransmits to all its peers, and each of them only to it.
  void find_one_that_stands_out() {
    NicList rest = unexplained();
    const auto count_at = [&](std::size_t nic) { return retransmits_of(*nics_.ports[nic]); };
    std::ranges::stable_sort(rest, std::greater(), count_at);
    if (rest.size() <= 2 || count_at(rest[1]) == 0 ||
        count_at(rest[0]) < thresholds_.sibling_factor * count_at(rest[1]))
      return;
    NicFault& first = faults_.emplace_back(retransmitter(rest[0]));
    first.rank = FaultRank::SharedPath;
    first.suspect.confidence = Confidence::Medium;
    first.suspect.what = "retransmits far more than any other NIC";
    first.suspect.why += fmt::format(", but no other has more than {:.0f} retransmits", count_at(rest[1]));
    left_.erase(rest[0]);
  }

  /// Of several hosts that merely retransmit, each is more likely a peer of the fault than its place.
  void name_the_rest() {
    const NicList rest = unexplained();
    const std::vector<std::string> hosts = hosts_at(nics_.places, rest);
    // Timeouts alone say only that some peer did not answer.
    const auto loses_packets = [&](std::size_t nic) {
      const FleetPort& port = *nics_.ports[nic];
      return port.findings.contains(FindingId::PacketLoss) ||
             port.increase_of(Signal::SequenceNaks) >
                 port.increase_of(Signal::AckTimeouts) + port.increase_of(Signal::RetriesExceeded);
    };
    if (hosts.empty() || (hosts.size() == 1 && std::ranges::any_of(rest, loses_packets))) {
      for (const std::size_t nic : rest) faults_.push_back(retransmitter(nic));
      return;
    }
    const std::string& first = nics_.places[rest.front()].device;
    const bool on_one_rail =
        std::ranges::all_of(rest, [&](std::size_t nic) { return nics_.places[nic].device == first; });
    faults_.push_back(
        {.suspect = {.device = on_one_rail ? first : "",
                     .reason = SuspectReason::Retransmits,
                     .why = fmt::format("seen {} {:.200}, with no fault there and no switch or rail that stands out",
                                        on_one_rail ? "on " + first + " of" : "on", compress_host_list(hosts)),
                     .what = fmt::format("is causing retransmits or waits on {}", count_of(rest.size(), "NIC")),
                     .switch_name = "a path or a peer",
                     .on_switch = hosts,
                     .causes = CauseList("fabric_loss peer_down fabric_congestion").all()},
         .rank = FaultRank::Symptom,
         .nics = rest});
  }

  const FleetNics& nics_;
  const Thresholds& thresholds_;
  std::vector<NicFault>& faults_;
  std::vector<NicList> victims_;  ///< Of each fault.
  std::set<std::size_t> left_;    ///< The NICs with symptoms that nothing explains yet.
};

}  // namespace

NicList explain_retransmits(const FleetNics& nics, const Thresholds& thresholds, std::vector<NicFault>& faults) {
  return RetransmitSearch(nics, thresholds, faults).run();
}

}  // namespace rdmatop::diagnosis
