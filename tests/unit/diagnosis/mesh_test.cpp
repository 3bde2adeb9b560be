#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <random>
#include <set>

#include "diagnosis/mesh/mesh_diagnosis.hpp"

namespace rdmatop::diagnosis {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct SimulatedFlow {
  MeshEnd from, to;
  std::size_t from_leaf = 0, to_leaf = 0;
  std::optional<std::size_t> spine;  ///< Unset within a leaf.
  std::size_t round = 0;

  bool touches(std::size_t host, std::size_t rail) const {
    return from == MeshEnd{host, rail} || to == MeshEnd{host, rail};
  }
  bool leaves(std::size_t leaf) const { return spine && from.nic == 0 && (from_leaf == leaf || to_leaf == leaf); }
};

struct FlowFate {
  double loss = 0;
  bool small_only = false;
  double speed = 1;
};

/// Two levels of switches for each rail. A flow's spine is a hash of its ends and its label.
struct SimulatedFabric {
  std::size_t host_count = 1250, rails = 2, hosts_on_leaf = 32, spines = 16;
  bool switches_named = true;
  std::function<FlowFate(const SimulatedFlow&)> fate = [](const SimulatedFlow&) { return FlowFate{}; };
  std::function<void(std::vector<MeshHost>&)> change = [](std::vector<MeshHost>&) {};
  unsigned seed = 1;

  MeshVerdict test() const {
    std::vector<MeshHost> hosts;
    for (std::size_t host = 0; host < host_count; ++host) {
      hosts.push_back({fmt::format("n{}", host)});
      for (std::size_t rail = 0; rail < rails; ++rail) {
        hosts.back().nics.push_back(
            {.device = fmt::format("mlx5_{}", rail),
             .link_layer = LinkLayer::Ethernet,
             .mtu = 4096,
             .rate = 400'000'000'000,
             .gid = GidEntry{3, *Gid::parse("10.0.0.1"), GidType::RoceV2},
             .switch_name = switches_named ? fmt::format("leaf{}-{}", rail, host / hosts_on_leaf) : ""});
      }
    }
    change(hosts);
    std::mt19937 random(seed);
    std::size_t round = 0;
    return test_mesh(hosts, 0, [&](std::vector<PathTest>& tests, std::vector<MeshHost>&) {
      std::map<std::size_t, std::set<std::size_t>> tested_by, testers_of;
      for (PathTest& each : tests) {
        run(each, round, random);
        tested_by[each.from.host].insert(each.to.host);
        testers_of[each.to.host].insert(each.from.host);
      }
      EXPECT_TRUE(std::ranges::all_of(tested_by, [](const auto& entry) { return entry.second.size() == 1; }));
      EXPECT_TRUE(std::ranges::all_of(testers_of, [](const auto& entry) { return entry.second.size() <= 2; }));
      ++round;
    });
  }

  void run(PathTest& test, std::size_t round, std::mt19937& random) const {
    PathCounts& counts = test.counts;
    for (const auto& [from, to] : {std::pair(test.from, test.to), std::pair(test.to, test.from)}) {
      const PathCounts before = counts;
      SimulatedFlow flow{from, to, from.host / hosts_on_leaf, to.host / hosts_on_leaf, {}, round};
      for (std::uint64_t label = 0; label < test.flows; ++label) {
        const std::uint64_t hash = ((from.host << 40 | to.host << 20 | label) + seed) * 0x9e3779b97f4a7c15;
        if (flow.from_leaf != flow.to_leaf) flow.spine = ((hash ^ hash >> 29) * 0xbf58476d1ce4e5b9 >> 40) % spines;
        const FlowFate its = fate(flow);
        const std::uint32_t lost = its.small_only ? kFullDatagramsInFlow
                                   : its.loss > 0
                                       ? std::binomial_distribution<std::uint32_t>(kDatagramsInFlow, its.loss)(random)
                                       : 0;
        counts.lost += lost;
        counts.dead_flows += lost == kDatagramsInFlow ? 1 : 0;
        counts.small_only_flows += its.small_only ? 1 : 0;
        counts.bits_per_second = static_cast<std::uint64_t>(its.speed * 390e9);
      }
      counts.flows += test.flows;
      counts.sent += test.flows * kDatagramsInFlow;
      if (counts.dead_flows - before.dead_flows == test.flows) test.failure = ProbeFailure::TotalLoss;
      if (counts.small_only_flows - before.small_only_flows == test.flows) test.failure = ProbeFailure::LargePacketLoss;
    }
  }
};

std::vector<std::string> suspects_in(const MeshVerdict& verdict) {
  std::vector<std::string> named;
  named.reserve(verdict.suspects.size());
  for (const RankedSuspect& suspect : verdict.suspects) named.push_back(suspect_name(suspect));
  return named;
}

TEST(Mesh, TheRoundsGrowWithTheLogarithmOfTheHostsAndCoverEveryUplink) {
  for (const std::size_t hosts : {2, 3, 4, 33, 1250}) {
    std::set<std::pair<std::size_t, std::size_t>> uplinks;
    const MeshVerdict verdict = SimulatedFabric{
        .host_count = hosts, .rails = 1, .hosts_on_leaf = hosts > 4 ? 32U : 1U, .fate = [&](const SimulatedFlow& flow) {
          if (flow.spine) uplinks.emplace(flow.from_leaf, *flow.spine);
          return FlowFate{};
        }}.test();
    EXPECT_EQ(verdict.rounds, std::bit_width(hosts / 2)) << hosts;
    EXPECT_LE(verdict.tests.size(), hosts * verdict.rounds);
    EXPECT_EQ(uplinks.size(), 16 * (hosts > 4 ? (hosts + 31) / 32 : hosts)) << hosts;
    EXPECT_THAT(suspects_in(verdict), IsEmpty());
  }
}

struct MeshCase {
  const char* name;
  std::function<FlowFate(const SimulatedFlow&)> fate;
  std::vector<std::string> named, unnamed;  ///< The suspects, with and without the switches' names.
  std::size_t excluded = 0;
};

FlowFate losing(bool applies, double loss = 1) { return {applies ? loss : 0}; }

TEST(Mesh, PlacesEachFaultAmong1250Hosts) {
  using Flow = const SimulatedFlow&;
  const std::string rail = "the fabric of the mlx5_0 rail", leaf = "a switch of the mlx5_0 rail";
  const std::vector<MeshCase> cases{
      {"rare loss", [](Flow) { return losing(true, 1e-6); }, {}, {}},
      {"dead NIC", [](Flow f) { return losing(f.to == MeshEnd{417, 0}); }, {"n417 mlx5_0"}, {"n417 mlx5_0"}, 1},
      {"dies late", [](Flow f) { return losing(f.touches(9, 0) && f.round >= 9); }, {"n9 mlx5_0"}, {"n9 mlx5_0"}, 1},
      {"lossy NIC", [](Flow f) { return losing(f.touches(0, 0), 0.02); }, {"n0 mlx5_0"}, {"n0 mlx5_0"}, 1},
      {"small MTU", [](Flow f) { return FlowFate{0, f.to == MeshEnd{64, 0}}; }, {"n64 mlx5_0"}, {"n64 mlx5_0"}, 1},
      {"slow NIC", [](Flow f) { return FlowFate{.speed = f.touches(7, 0) ? 0.5 : 1}; }, {"n7 mlx5_0"}, {"n7 mlx5_0"}},
      {"no uplinks", [](Flow f) { return losing(f.leaves(5)); }, {"leaf0-5"}, {leaf}, 32},
      {"dead leaf", [](Flow f) { return losing(f.from_leaf == 5); }, {"leaf0-5"}, {leaf}, 32},
      {"dead uplink", [](Flow f) { return losing(f.leaves(5) && f.spine == 3U); }, {"leaf0-5"}, {leaf}},
      {"dead spine", [](Flow f) { return losing(f.spine == 3U); }, {rail}, {rail}},
      {"lossy spine", [](Flow f) { return losing(f.spine == 3U, 0.02); }, {rail}, {rail}},
      {"spine's MTU", [](Flow f) { return FlowFate{0, f.spine == 3U}; }, {rail}, {rail}},
      {"dead NIC and dead spine",
       [](Flow f) { return losing(f.spine == 3U || f.touches(40, 0)); },
       {"n40 mlx5_0", rail},
       {"n40 mlx5_0", rail},
       1},
      // As on InfiniBand, where a pair of NICs keeps to one spine.
      {"dead pairs",
       [](Flow f) { return losing(f.spine && (f.from.host * 7 + f.to.host * 13) % 16 == 3); },
       {rail},
       {rail}},
  };
  for (std::size_t i = 0; i < cases.size(); ++i) {
    // Each is slow under the sanitizers, so only those that depend on the names run both ways.
    for (const bool named : {true, false}) {
      if (cases[i].named == cases[i].unnamed && named != (i % 2 == 0)) continue;
      const MeshVerdict verdict = SimulatedFabric{.rails = 1, .switches_named = named, .fate = cases[i].fate}.test();
      EXPECT_EQ(suspects_in(verdict), named ? cases[i].named : cases[i].unnamed) << cases[i].name;
      if (named) {
        EXPECT_EQ(verdict.exclude.size(), cases[i].excluded) << cases[i].name;
      }
      EXPECT_LE(verdict.rounds, 13U);
    }
  }
}

TEST(Mesh, NamesNoHostForAFaultBetweenSwitchesAndOnlyTheRightOneForANic) {
  std::mt19937 random(20260101);
  for (unsigned seed = 0; seed < 200; ++seed) {
    SimulatedFabric fabric{.hosts_on_leaf = 2 + random() % 7,
                           .spines = std::size_t{2} << random() % 3,
                           .switches_named = seed % 4 < 2,
                           .seed = seed};
    fabric.host_count = fabric.hosts_on_leaf * (2 + random() % 5);
    const double loss = std::array{1.0, 0.2, 0.05, 0.02}.at(random() % 4);
    const std::size_t host = random() % fabric.host_count;
    const bool of_nic = seed % 2 == 0, of_one_leaf = seed % 3 == 0;
    fabric.fate = [&](const SimulatedFlow& flow) {
      return losing(of_nic ? flow.touches(host, 1) : flow.spine == 1U && (!of_one_leaf || flow.leaves(1)), loss);
    };
    const MeshVerdict verdict = fabric.test();
    SCOPED_TRACE(fmt::format("seed {}: {} hosts, {} on a leaf, loss {}: {}", seed, fabric.host_count,
                             fabric.hosts_on_leaf, loss, testing::PrintToString(suspects_in(verdict))));
    EXPECT_THAT(verdict.suspects, testing::Not(IsEmpty()));
    if (of_nic) {
      EXPECT_THAT(suspects_in(verdict), ElementsAre(fmt::format("n{} mlx5_1", host)));
    } else {
      EXPECT_THAT(verdict.suspects, testing::Each(testing::Field(&Suspect::host, "")));
      EXPECT_THAT(verdict.exclude, IsEmpty());
    }
  }
}

TEST(Mesh, NamesWhatIsWrongBeforeAnythingIsSent) {
  const MeshVerdict verdict = SimulatedFabric{
      .host_count = 16, .rails = 3, .change = [](std::vector<MeshHost>& hosts) {
        for (MeshHost& host : hosts) {
          host.nics[2].unused = true;
          host.nics[2].problem = ProbeFailure::PortDown;
        }
        hosts[1].nics[0].problem = ProbeFailure::PortDown;
        hosts[3].nics[1].mtu = 1024;
        hosts[5].nics[0].gid->gid = hosts[5].nics[1].gid->gid = *Gid::parse("fe80::1");
        hosts[7].nics.erase(hosts[7].nics.begin() + 1);
        hosts[9] = {"n9", {}, ProbeFailure::PeerUnreachable};
        hosts[11].nics[0].device = "ibp26s0";
      }}.test();
  EXPECT_THAT(suspects_in(verdict), testing::UnorderedElementsAre("n1 mlx5_0", "n3 mlx5_1", "n5", "n7 mlx5_1", "n9"));
  EXPECT_THAT(verdict.exclude, ElementsAre("n1", "n3", "n5", "n7", "n9"));
  EXPECT_THAT(verdict.notes, ElementsAre(testing::HasSubstr("mlx5_2")));
}

TEST(Mesh, ExcludesNoHostThatIsAloneOnItsLeaf) {
  for (const double loss : {1.0, 0.1}) {
    const auto between_leaves = [&](const SimulatedFlow& flow) { return losing(flow.leaves(0), loss); };
    const MeshVerdict verdict = SimulatedFabric{.host_count = 8, .hosts_on_leaf = 7, .fate = between_leaves}.test();
    EXPECT_THAT(verdict.suspects, ElementsAre(testing::Field(&Suspect::confidence, Confidence::Low)));
    EXPECT_THAT(verdict.exclude, IsEmpty());
  }
}

TEST(Mesh, ExcludesADeadRackAndNamesARailThatIsDownEverywhere) {
  const auto lose_rack = [](std::vector<MeshHost>& hosts) {
    for (std::size_t host = 0; host < 24; ++host) hosts[host].absence = ProbeFailure::PeerUnreachable;
  };
  EXPECT_EQ((SimulatedFabric{.host_count = 256, .rails = 1, .change = lose_rack}.test().exclude.size()), 24U);
  EXPECT_THAT((SimulatedFabric{.host_count = 64, .rails = 1, .change = lose_rack}.test().exclude), IsEmpty());
  const auto lose_rail = [](std::vector<MeshHost>& hosts) {
    for (MeshHost& host : hosts) host.nics[1].problem = ProbeFailure::PortDown;
  };
  EXPECT_THAT(suspects_in(SimulatedFabric{.host_count = 8, .change = lose_rail}.test()), ElementsAre("leaf1-0"));
}

TEST(Mesh, TwoHostsThatFailSingleOutNeither) {
  const MeshVerdict verdict =
      SimulatedFabric{.host_count = 2, .fate = [](const SimulatedFlow& f) { return losing(f.touches(0, 0)); }}.test();
  EXPECT_THAT(suspects_in(verdict), ElementsAre("the path between n0 and n1"));
  EXPECT_THAT(verdict.exclude, IsEmpty());
}

}  // namespace
}  // namespace rdmatop::diagnosis
