#include "diagnosis/mesh/mesh_diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "catalog/thresholds.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/mesh/rail_paths.hpp"
#include "diagnosis/tested_paths.hpp"

namespace rdmatop::diagnosis {
namespace {

/// Our choice: a PCIe link at half its width must show.
constexpr double kSlowShareOfRail = 0.6;
constexpr std::uint64_t kLeastLostInFabric = 8;

bool has_no_result(const PathTest& test) {
  return test.failure == ProbeFailure::PeerLost || test.failure == ProbeFailure::PeerUnreachable ||
         test.failure == ProbeFailure::Interrupted;
}

/// One end says so itself, so it needs no pattern.
bool is_at_one_end(ProbeFailure failure) {
  return comes_before_any_traffic(failure) || failure == ProbeFailure::DeviceLimit ||
         failure == ProbeFailure::NotSupported || failure == ProbeFailure::PortDown;
}

void add_test(const PathTest& test, std::size_t position, double least_bits, RailPath& path) {
  const auto bits = static_cast<double>(test.counts.bits_per_second);
  const bool is_slow = test.failure == ProbeFailure::SlowPath || (bits > 0 && bits < least_bits);
  path.state = is_slow                                         ? PathState::Slow
               : test.failure == ProbeFailure::LargePacketLoss ? PathState::SmallOnly
               : test.failure                                  ? PathState::Dead
                                                               : PathState::Works;
  PathCounts counts = test.counts;
  if (path.state == PathState::Dead) {
    counts = {.flows = 2 * test.flows, .dead_flows = 2 * test.flows};
    counts.sent = counts.lost = counts.flows * kDatagramsInFlow;
  }
  if (test.failure) path.detail = test.detail;
  if (is_slow && !test.failure)
    path.detail = fmt::format("it reached {}, and most paths {}", format_bit_rate(bits),
                              format_bit_rate(least_bits / kSlowShareOfRail));
  path.last_test = position;
  ++path.tests;
  path.failed_tests += counts.lost > 0 ? 1 : 0;
  path.flows += counts.flows;
  path.dead_flows += counts.dead_flows;
  path.small_only_flows += counts.small_only_flows;
  path.sent += counts.sent;
  path.lost += counts.lost;
}

/// Many that never answered more likely started too late, or too early, than died.
NicFault absent_host(const MeshHost& host, bool are_few) {
  const bool is_dead = host.absence == ProbeFailure::PeerUnreachable || host.absence == ProbeFailure::PeerLost;
  return {
      .suspect = {.host = host.name,
                  .reason = SuspectReason::Silent,
                  .why = host.detail,
                  .what = host.absence == ProbeFailure::PeerLost ? "stopped answering during the test" : "took no part",
                  .confidence = !is_dead  ? Confidence::Low
                                : are_few ? Confidence::High
                                          : Confidence::Medium,
                  .causes = (!is_dead            ? CauseList("listener_fault")
                             : host.nics.empty() ? CauseList("host_down listener_fault")
                                                 : CauseList("adapter_failure host_down"))
                                .all()},
      .rank = FaultRank::SilentHost,
      .severity = is_dead ? Severity::Critical : Severity::Warning};
}

class MeshSearch {
 public:
  MeshSearch(MeshVerdict& verdict, const MeshRails& rails) : verdict_(verdict), rails_(rails), faults_(rails.faults) {}

  std::vector<NicFault> run() {
    const std::size_t absent =
        std::ranges::count_if(verdict_.hosts, [](const MeshHost& host) { return host.absence.has_value(); });
    for (const MeshHost& host : verdict_.hosts) {
      if (host.absence) faults_.push_back(absent_host(host, absent == 1 || 10 * absent <= verdict_.hosts.size()));
    }
    find_local_faults();
    RailPaths rest;
    for (const NicList& rail : rails_.rails) {
      RailPaths paths = paths_on(rail);
      for (const PathState state : {PathState::Dead, PathState::SmallOnly, PathState::Slow})
        add(find_cut_off_nics(rails_.places, paths, state));
      add(find_lossy_places(rails_.places, rail, paths));
      if (const auto slow = std::ranges::count(paths, PathState::Slow, &RailPath::state); slow > 0) {
        verdict_.notes.push_back(
            fmt::format("{} on {} were slow, but share no NIC. Streams that meet on a spine slow each other.",
                        count_of(slow, "path"), rails_.places[rail.front()].device));
      }
      if (std::ranges::any_of(paths, &RailPath::is_faulty)) rest.insert(rest.end(), paths.begin(), paths.end());
    }
    judge_the_rest(rest);
    return std::move(faults_);
  }

 private:
  void add(const std::vector<NicFault>& more) { faults_.insert(faults_.end(), more.begin(), more.end()); }

  void find_local_faults() {
    std::size_t untested = 0;
    std::string why;
    for (const PathTest& test : verdict_.tests) {
      if (has_no_result(test) && !verdict_.hosts[test.from.host].absence && !verdict_.hosts[test.to.host].absence) {
        ++untested;
        why = fmt::format("{} to {}: {}", verdict_.hosts[test.from.host].name, verdict_.hosts[test.to.host].name,
                          test.detail);
      }
      if (!test.failure || has_no_result(test) || !is_at_one_end(*test.failure)) continue;
      const std::size_t nic = rails_.place_of.at(test.at_far_end ? test.to : test.from);
      if (unusable_.insert(nic).second) faults_.push_back(local_fault(rails_.places, nic, *test.failure, test.detail));
    }
    if (untested > 0)
      verdict_.notes.push_back(fmt::format("{} could not be run, such as {}.", count_of(untested, "test"), why));
  }

  RailPaths paths_on(const NicList& rail) const {
    std::vector<std::size_t> own;
    std::vector<std::uint64_t> rates;
    for (std::size_t i = 0; i < verdict_.tests.size(); ++i) {
      const PathTest& test = verdict_.tests[i];
      const std::size_t from = rails_.place_of.at(test.from), to = rails_.place_of.at(test.to);
      const bool has_lost_host = verdict_.hosts[test.from.host].absence || verdict_.hosts[test.to.host].absence;
      if (!std::ranges::binary_search(rail, from) || has_no_result(test) || has_lost_host || unusable_.contains(from) ||
          unusable_.contains(to))
        continue;
      own.push_back(i);
      // A software device is as fast as its host's CPU.
      if (test.counts.bits_per_second > 0 && verdict_.hosts[test.from.host].nics[test.from.nic].rate > 0)
        rates.push_back(test.counts.bits_per_second);
    }
    std::ranges::sort(rates);
    const double least_bits = rates.empty() ? 0 : kSlowShareOfRail * static_cast<double>(rates[rates.size() * 3 / 4]);
    std::map<std::pair<std::size_t, std::size_t>, RailPath> by_ends;
    for (const std::size_t i : own) {
      const auto [a, b] =
          std::minmax({rails_.place_of.at(verdict_.tests[i].from), rails_.place_of.at(verdict_.tests[i].to)});
      add_test(verdict_.tests[i], i, least_bits, by_ends.try_emplace({a, b}, RailPath{a, b}).first->second);
    }
    RailPaths paths;
    paths.reserve(by_ends.size());
    for (auto& [ends, path] : by_ends) paths.push_back(std::move(path));
    return paths;
  }

  /// The switches that nearly all of the `faulty` paths start or end at.
  std::vector<std::string> common_switches(const std::vector<const RailPath*>& faulty) const {
    std::map<std::string, std::size_t> counts;
    for (const RailPath* path : faulty) {
      for (const std::string& name : std::set{rails_.places[path->a].switch_name, rails_.places[path->b].switch_name})
        ++counts[name];
    }
    std::vector<std::string> common;
    for (const auto& [name, count] : counts) {
      if (!name.empty() && 10 * count >= 9 * faulty.size()) common.push_back(name);
    }
    return common;
  }

  /// What no NIC and no leaf explains is on some of the paths between them.
  void judge_the_rest(const RailPaths& paths) {
    std::vector<const RailPath*> all, faulty;
    std::set<std::size_t> ends;
    std::set<std::string> devices;
    std::uint64_t sent = 0, lost = 0, repeated = 0, failed_again = 0;
    for (const RailPath& path : paths) {
      all.push_back(&path);
      sent += path.sent;
      if (!path.is_faulty()) continue;
      faulty.push_back(&path);
      ends.insert({path.a, path.b});
      devices.insert(rails_.places[path.a].device);
      lost += path.lost;
      repeated += path.tests > 1 ? 1 : 0;
      failed_again += path.failed_tests > 1 ? 1 : 0;
    }
    if (faulty.empty()) return;
    const bool is_widespread =
        faulty.size() > 2 && static_cast<double>(lost) >= Thresholds().loss_ratio * static_cast<double>(sent);
    if (lost < kLeastLostInFabric || (!is_widespread && (failed_again == 0 || 4 * failed_again < repeated))) {
      verdict_.notes.push_back(fmt::format("{} lost {}: too few, or too seldom again when retested, to place.",
                                           count_of(faulty.size(), "path"), count_of(lost, "datagram")));
      return;
    }
    const LossPattern pattern = loss_pattern(all);
    const NicList nics(ends.begin(), ends.end());
    const std::vector<std::string> hosts = hosts_at(rails_.places, nics), switches = common_switches(faulty);
    const std::string device = devices.size() == 1 ? *devices.begin() : "";
    const std::string place = hosts.size() == 2      ? "the path between " + join(hosts, " and ")
                              : switches.size() == 1 ? switches.front()
                              : !switches.empty()    ? "the fabric between " + join(switches, " and ")
                              : !device.empty()      ? fmt::format("the fabric of the {} rail", device)
                                                     : "the fabric";
    const std::string_view rest = hosts.size() == 2
                                      ? "Nothing tells which end it is"
                                      : "No NIC or host stands out, so it is a switch or a link between switches";
    faults_.push_back({.suspect = {.device = device,
                                   .reason = SuspectReason::FailedPaths,
                                   .why = fmt::format("{}. {}", pattern.why, rest),
                                   .what = pattern.what,
                                   .switch_name = place,
                                   .on_switch = hosts,
                                   .confidence = hosts.size() == 2 ? Confidence::Low : Confidence::Medium,
                                   .causes = pattern.causes.all()},
                       .rank = FaultRank::SharedPath,
                       .severity = Severity::Critical,
                       .nics = {faulty.front()->a},
                       .peer = faulty.front()->b});
  }

  MeshVerdict& verdict_;
  const MeshRails& rails_;
  std::vector<NicFault> faults_;
  std::set<std::size_t> unusable_;
};

}  // namespace

std::string MeshVerdict::summary() const {
  const std::size_t failed = std::ranges::count_if(tests, &PathTest::did_not_pass);
  return fmt::format("{} among {}: {} of {} passed, on {} in {}",
                     suspects.empty() ? "No suspect" : count_of(suspects.size(), "suspect"),
                     count_of(hosts.size(), "host"), format_count(tests.size() - failed),
                     count_of(tests.size(), "path test"), count_of(rails, "rail"), count_of(rounds, "round"));
}

MeshVerdict test_mesh(std::vector<MeshHost> hosts, std::uint32_t flows, const RunRound& run) {
  const MeshRails rails = find_rails(hosts);
  MeshTests done = run_schedule(hosts, rails, flows, run);
  MeshVerdict verdict{std::move(hosts), std::move(done.tests), rails.rails.size(), done.rounds};
  verdict.notes = rails.notes;
  const std::vector<NicFault> faults = MeshSearch(verdict, rails).run();
  verdict.suspects = advise_on(rails.places, combine_faults(rails.places, rails.in_use, faults));
  std::set<std::string> excluded;
  for (const NicFault& fault : faults) {
    const Suspect& suspect = fault.suspect;
    if (suspect.confidence != Confidence::High) continue;
    excluded.insert(suspect.on_switch.begin(), suspect.on_switch.end());
    if (!suspect.host.empty()) excluded.insert(suspect.host);
  }
  // What most hosts have would be on their replacements too.
  if (2 * excluded.size() <= verdict.hosts.size()) verdict.exclude.assign(excluded.begin(), excluded.end());
  std::ranges::sort(verdict.exclude, natural_less);
  return verdict;
}

}  // namespace rdmatop::diagnosis
