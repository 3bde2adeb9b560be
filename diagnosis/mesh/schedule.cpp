#include "diagnosis/mesh/schedule.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace rdmatop::diagnosis {
namespace {

/// What each NIC sends on in all its rounds together, at the least. It misses one given path of 32 once in 60 runs.
constexpr std::uint32_t kFlowsOfEachNic = 128;
constexpr int kRoundsAgainstGoodHosts = 2;
constexpr int kMaxTestersOfOneHost = 2;

using HostPair = std::pair<std::size_t, std::size_t>;

class Schedule {
 public:
  Schedule(std::vector<MeshHost>& hosts, const MeshRails& rails, const RunRound& run)
      : hosts_(hosts), run_(run), nics_(hosts.size()), failed_rails_(hosts.size()) {
    for (const MeshEnd& end : rails.ends) {
      if (order_.empty() || order_.back() != end.host) order_.push_back(end.host);
    }
    for (std::size_t rail = 0; rail < rails.rails.size(); ++rail) {
      for (const std::size_t place : rails.rails[rail]) {
        nics_[rails.ends[place].host][rail] = rails.ends[place].nic;
        rail_of_[rails.ends[place]] = rail;
      }
    }
    std::erase_if(order_, [&](std::size_t host) { return nics_[host].empty(); });
  }

  MeshTests run(std::uint32_t flows) {
    const std::size_t count = order_.size();
    const auto partners = static_cast<std::uint32_t>(
        std::clamp<std::size_t>(2 * std::bit_width(count / 2), 1, std::max<std::size_t>(count, 2) - 1));
    flows_ = flows;
    usual_flows_ = (kFlowsOfEachNic / kFlowsAtOnce + partners - 1) / partners * kFlowsAtOnce;
    for (std::size_t distance = 1; 2 * distance <= count; distance *= 2) {
      for (std::size_t i = 0; i < (2 * distance == count ? distance : count); ++i)
        plan({order_[i], order_[(i + distance) % count]}, /*every_rail=*/true);
      run_round();
    }
    const std::vector<PathTest> first_tests = done_.tests;
    for (const PathTest& test : first_tests) {
      if (!test.did_not_pass()) continue;
      for (const MeshEnd end : {test.from, test.to}) failed_rails_[end.host].insert(rail_of_.at(end));
    }
    for (const PathTest& test : first_tests) {
      if (test.did_not_pass()) plan({test.from.host, test.to.host}, /*every_rail=*/false);
    }
    run_round();
    for (int round = 0; round < kRoundsAgainstGoodHosts; ++round) {
      plan_against_good_hosts();
      run_round();
    }
    return std::move(done_);
  }

 private:
  /// False if either host is gone, or has its fill in this round.
  bool plan(HostPair pair, bool every_rail) {
    const auto [from, to] = pair;
    if (hosts_[from].absence || hosts_[to].absence || testing_.contains(from) || testers_[to] == kMaxTestersOfOneHost)
      return false;
    const std::size_t before = round_.size();
    for (const auto& [rail, nic] : nics_[from]) {
      const auto other = nics_[to].find(rail);
      if (other == nics_[to].end() || (!every_rail && !failed_rails_[from].contains(rail))) continue;
      // InfiniBand routes by LID, whatever the flow label.
      const bool has_one_path = hosts_[from].nics[nic].link_layer == LinkLayer::InfiniBand;
      round_.push_back({{from, nic},
                        {to, other->second},
                        flows_ != 0    ? flows_
                        : has_one_path ? kFlowsAtOnce
                                       : usual_flows_});
    }
    if (round_.size() == before) return false;
    testing_.insert(from);
    ++testers_[to];
    paired_.insert(std::minmax(from, to));
    return true;
  }

  /// The better half of the hosts that have passed a test, by their share of failures.
  std::vector<std::size_t> good_hosts() const {
    std::vector<double> tests(hosts_.size()), failures(hosts_.size());
    for (const PathTest& test : done_.tests) {
      for (const MeshEnd end : {test.from, test.to}) {
        ++tests[end.host];
        failures[end.host] += test.did_not_pass() ? 1 : 0;
      }
    }
    std::vector<std::size_t> good;
    std::ranges::copy_if(order_, std::back_inserter(good),
                         [&](std::size_t host) { return failures[host] < tests[host]; });
    std::ranges::stable_sort(good, {}, [&](std::size_t host) { return failures[host] / tests[host]; });
    good.resize(std::min(good.size(), order_.size() / 2 + 1));
    return good;
  }

  void plan_against_good_hosts() {
    const std::vector<std::size_t> good = good_hosts();
    std::size_t next = 0;
    for (const std::size_t host : order_) {
      for (std::size_t tried = 0; tried < good.size() && !failed_rails_[host].empty(); ++tried) {
        const std::size_t other = good[next++ % good.size()];
        if (other != host && !paired_.contains(std::minmax(host, other)) && plan({host, other}, /*every_rail=*/false))
          break;
      }
    }
  }

  void run_round() {
    if (round_.empty()) return;
    run_(round_, hosts_);
    done_.tests.insert(done_.tests.end(), round_.begin(), round_.end());
    ++done_.rounds;
    round_.clear();
    testing_.clear();
    testers_.clear();
  }

  std::vector<MeshHost>& hosts_;
  const RunRound& run_;
  std::vector<std::size_t> order_;                        ///< The hosts that take part, in natural order.
  std::vector<std::map<std::size_t, std::size_t>> nics_;  ///< By host and rail.
  std::map<MeshEnd, std::size_t> rail_of_;
  std::vector<std::set<std::size_t>> failed_rails_;  ///< By host.
  std::set<HostPair> paired_;
  std::uint32_t flows_ = 0, usual_flows_ = 0;

  std::vector<PathTest> round_;
  std::set<std::size_t> testing_;
  std::map<std::size_t, int> testers_;
  MeshTests done_;
};

}  // namespace

MeshTests run_schedule(std::vector<MeshHost>& hosts, const MeshRails& rails, std::uint32_t flows, const RunRound& run) {
  return Schedule(hosts, rails, run).run(flows);
}

}  // namespace rdmatop::diagnosis
