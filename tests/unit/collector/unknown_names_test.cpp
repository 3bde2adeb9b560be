#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <string>

#include "collector/recording/format.hpp"
#include "core/probe_result.hpp"

// A later release may add a name to any recorded enum. "new" stands for such a name.
namespace rdmatop::collector {
namespace {

using ::testing::ElementsAre;

Snapshot sample(const std::string& members) {
  std::set<std::string> unknown;
  const Result<DecodedSample> decoded = parse_sample("{" + members + "}", unknown);
  EXPECT_THAT(unknown, ElementsAre("new")) << members;
  return decoded.value().snapshot;
}

Device device(const std::string& members) { return sample(R"("devices":[{)" + members + "}]").devices.at(0); }
Port port(const std::string& members) { return device(R"("ports":[{)" + members + "}]").ports.at(0); }

std::vector<std::string> checks_kept(const std::string& results) {
  std::vector<std::string> checks;
  const Snapshot snapshot = sample(R"("probes":{"results":[)" + results + "]}");
  for (const ProbeResult& result : snapshot.probes->results) checks.push_back(result.check);
  return checks;
}

TEST(UnknownNames, BecomeUnknownWhereTheEnumHasThat) {
  EXPECT_EQ(port(R"("state":"new")").state, PortState::Unknown);
  EXPECT_EQ(port(R"("physical_state":"new")").physical_state, PhysicalState::Unknown);
  EXPECT_EQ(port(R"("link_layer":"new")").link_layer, LinkLayer::Unknown);
  EXPECT_EQ(port(R"("gids":[{"gid":"::1","type":"new"}])").gids->at(0).type, GidType::Unknown);
  EXPECT_EQ(device(R"("watched_qps":[{"type":"new"}])").watched_qps.at(0).type, QpType::Unknown);
  EXPECT_EQ(device(R"("watched_qps":[{"state":"new"}])").watched_qps.at(0).state, QpState::Unknown);
  EXPECT_EQ(device(R"("holders":[{"kind":"new"}])").owners.at(0).kind, OwnerKind::Unknown);
  EXPECT_EQ(device(R"("holders":[{"attribution":"new"}])").owners.at(0).attribution, Attribution::Unknown);
  EXPECT_EQ(device(R"("routing":{"adaptive_routing":"new"})").routing->adaptive_routing, AdaptiveRouting::Unknown);
}

TEST(UnknownNames, InAQpListKeepTheQp) {
  std::set<std::string> unknown;
  const auto qps = parse_qp_list(R"({"qp_list":1,"qpn":[7,8],"type":["new","RC"],"state":["RTS","new"]})", unknown);
  EXPECT_THAT(qps.value(), ElementsAre(Qp{.qpn = 7, .state = QpState::Rts}, Qp{.qpn = 8, .type = QpType::Rc}));
  EXPECT_THAT(unknown, ElementsAre("new"));
}

TEST(UnknownNames, OtherwiseCostOnlyTheirOwnElement) {
  for (const std::string key : {"group", "problem"}) {
    const Port read = port(R"("counters":[{")" + key + R"(":"new","name":"a"},{"name":"b"}])");
    ASSERT_EQ(read.counters.size(), 1U);
    EXPECT_EQ(read.counters[0].name, "b");
  }
  const Process process = device(R"("holders":[{"process":{"pid":7,"job":{"kind":"new"}}}])").owners.at(0).process;
  EXPECT_EQ(process.pid, 7);
  EXPECT_FALSE(process.job);

  const Host host = sample(R"("host":{"kernel_events":[{"kind":"new"},{"kind":"pcie"}],)"
                           R"("blindspots":[{"kind":"new"},{"kind":"no_verbs"}],"disabled_readers":["new","dcb"]})")
                        .host;
  EXPECT_THAT(*host.kernel_events, ElementsAre(::testing::Field(&KernelEvent::kind, KernelEventKind::Pcie)));
  EXPECT_THAT(host.blindspots, ElementsAre(::testing::Field(&Blindspot::kind, BlindspotKind::NoVerbs)));
  EXPECT_THAT(host.disabled_readers, ElementsAre(Reader::Dcb));
}

TEST(UnknownNames, AGidThatCannotBeParsedMakesItsTableUnknown) {
  const Port read = port(R"("state":"ACTIVE","gids":[{"gid":"fe80::1"},{"gid":"new"}])");
  EXPECT_FALSE(read.gids);
  EXPECT_TRUE(read.active());
}

TEST(UnknownNames, AProbeStatusTakesThePassesOfItsTransportWithIt) {
  EXPECT_THAT(checks_kept(R"({"check":"a","transport":"RC","status":"pass"},
                             {"check":"b","transport":"RC","status":"new"},
                             {"check":"c","transport":"RC","status":"fail"},
                             {"check":"d","transport":"UD","status":"pass"},
                             {"check":"e","transport":"RC","status":"pass","device":"other"})"),
              ElementsAre("c", "d", "e"));
  EXPECT_THAT(checks_kept(R"({"check":"a","transport":"RC","status":"pass"},
                             {"check":"b","transport":"new","status":"fail"})"),
              ElementsAre("a"));
}

}  // namespace
}  // namespace rdmatop::collector
