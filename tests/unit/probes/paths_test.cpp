// Which ports and paths are probed, how they are addressed, and how their speed is judged.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "catalog/verbs_codes.hpp"
#include "probes/checks/bandwidth.hpp"
#include "probes/checks/loss_test.hpp"
#include "probes/path/local_source.hpp"
#include "probes/path/subnets.hpp"

namespace rdmatop::probes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::uint64_t kNdr = 400'000'000'000;

PortInfo ib_port(const std::string& device, std::uint16_t sm_lid = 1, std::string_view gid = "fe80::1") {
  PortInfo port{{.device = device, .link_layer = LinkLayer::InfiniBand, .lid = 17, .rate = kNdr}};
  port.gid = GidEntry{0, *Gid::parse(gid)};
  port.subnet_prefix = subnet_prefix_of(port.gid->gid);
  port.sm_lid = sm_lid;
  return port;
}

PortInfo ethernet_port(const std::string& device, std::optional<ProbeFailure> problem = {}, bool unused = false) {
  PortInfo port{{.device = device, .link_layer = LinkLayer::Ethernet}};
  if (problem) port.problem = Fault{*problem};
  port.unused = unused;
  return port;
}

std::vector<std::string> pairs_in(const PathPlan& plan) {
  std::vector<std::string> pairs;
  pairs.reserve(plan.pairs.size());
  for (const PortPair& pair : plan.pairs) pairs.push_back(pair.from.device + pair.to.device);
  return pairs;
}

PathPlan all_pairs_of(const std::vector<PortInfo>& ports) { return plan_paths(ports, ports, Pairing::AllPairs, false); }
PathPlan loopback_of(const std::vector<PortInfo>& ports) { return plan_paths(ports, ports, Pairing::Rails, false); }

TEST(Fabrics, AllPairsStaysWithinEachSubnet) {
  const PathPlan by_manager = all_pairs_of({ib_port("a"), ib_port("b"), ib_port("s", 7)});
  EXPECT_THAT(pairs_in(by_manager), ElementsAre("aa", "ab", "ba", "bb", "ss"));
  EXPECT_THAT(by_manager.skipped, ElementsAre(HasSubstr("subnet managers have LIDs 1 and 7")));
  EXPECT_THAT(pairs_in(all_pairs_of({ib_port("a"), ib_port("s", 1, "fe80:0:0:1::1")})), ElementsAre("aa", "ss"));
}

TEST(Fabrics, AnOlderListenerTellsNoSubnetSoAllItsPortsAreTried) {
  PortInfo unknown = ib_port("x", 0);
  unknown.subnet_prefix = 0;
  EXPECT_FALSE(why_separate_subnets(ib_port("a"), unknown));
}

TEST(Fabrics, APortWithAProblemIsNotCrossedWithAnotherLinkLayer) {
  const PathPlan plan = all_pairs_of({ib_port("a"), ethernet_port("e", ProbeFailure::GidUnusable)});
  EXPECT_THAT(pairs_in(plan), ElementsAre("aa", "ee"));
  EXPECT_THAT(plan.skipped, ElementsAre("paths between link layers"));
}

TEST(Fabrics, NamesakesOnDifferentFabricsAreARailButNotOneOfAllPairs) {
  const std::vector near{ib_port("a"), ib_port("b", 7)}, far{ib_port("a", 7), ib_port("b")};
  EXPECT_THAT(pairs_in(plan_paths(near, far, Pairing::Rails, false)), ElementsAre("aa", "bb"));
  EXPECT_THAT(pairs_in(plan_paths(near, far, Pairing::AllPairs, false)), ElementsAre("ab", "ba"));
}

TEST(Fabrics, TheOnlyPathAskedForIsProbedEvenAcrossSubnets) {
  EXPECT_THAT(pairs_in(plan_paths({ib_port("a")}, {ib_port("s", 7)}, Pairing::AllPairs, true)), ElementsAre("as"));
}

TEST(Flid, IsTheDestinationOnlyFromAnotherSubnet) {
  const PortInfo own = ib_port("a", 1, "fec0:0:c001:1::1");
  const Destination other_switch = destination_of(own, ib_port("b", 1, "fec0:0:c002:1::2"));
  EXPECT_EQ(other_switch.lid, 17);
  EXPECT_FALSE(other_switch.gid);

  const PortInfo routed = ib_port("c", 9, "fec0:0:c003:2::3");
  EXPECT_EQ(destination_of(own, routed).lid, 0xc003);
  EXPECT_EQ(destination_of(own, routed).gid, routed.gid->gid);
  EXPECT_FALSE(why_separate_subnets(own, routed));
}

TEST(Flid, WithoutOneTheLidAndTheGidAreUsed) {
  const Destination destination = destination_of(ib_port("a"), ib_port("b", 1, "fe80:0:0:2::2"));
  EXPECT_EQ(destination.lid, 17);
  EXPECT_TRUE(destination.gid);
}

TEST(PathSettings, EceAndTheFlidIndexFollowNccl) {
  EXPECT_TRUE(parse_path_settings({})->ece);
  const auto settings = parse_path_settings({{"NCCL_IB_ECE_ENABLE", "0"}, {"NCCL_IB_ROUTABLE_FLID_GID_INDEX", "2"}});
  EXPECT_FALSE(settings->ece);
  EXPECT_EQ(settings->gid.flid_index, 2);
}

PortRoles gpu_host_roles() {
  return {{{"mlx5_0", 1}, PortRole::Data},
          {{"mlx5_0", 2}, PortRole::Representor},
          {{"mlx5_4", 1}, PortRole::Management},
          {{"mlx5_5", 1}, PortRole::Management},
          {{"mlx5_9", 1}, PortRole::Unused}};
}

TEST(Roles, AGlobOrAPrefixNamesNothing) {
  for (const PortSelection& selection :
       {PortSelection{.roles = gpu_host_roles()}, PortSelection{.filter = {{"mlx5_*"}}, .roles = gpu_host_roles()},
        PortSelection{.hca = HcaList("mlx5"), .roles = gpu_host_roles()}}) {
    EXPECT_TRUE(selection.admits("mlx5_0", 1));
    EXPECT_FALSE(selection.admits("mlx5_0", 2));
    EXPECT_FALSE(selection.may_admit("mlx5_4"));
    EXPECT_FALSE(selection.has_data_port("mlx5_9"));
    EXPECT_TRUE(selection.has_data_port("not_read"));
    EXPECT_THAT(selection.skipped_by_role(),
                ElementsAre("the management ports mlx5_4:1, mlx5_5:1", "the representor port mlx5_0:2"));
  }
}

TEST(Roles, ADeviceNamedInFullIsProbedButARepresentorNeedsItsNumberToo) {
  PortSelection selection{.filter = {{"mlx5_0", "mlx5_4"}}, .roles = gpu_host_roles()};
  EXPECT_TRUE(selection.admits("mlx5_4", 1));
  EXPECT_THAT(selection.skipped_by_role(), ElementsAre("the representor port mlx5_0:2"));
  selection.port = 2;
  EXPECT_TRUE(selection.admits("mlx5_0", 2));

  const PortSelection by_nccl{.hca = HcaList("mlx5_0:2,mlx5_4"), .roles = gpu_host_roles()};
  EXPECT_TRUE(by_nccl.admits("mlx5_0", 2) && by_nccl.admits("mlx5_4", 1));
  EXPECT_THAT(by_nccl.skipped_by_role(), IsEmpty());
}

TEST(Roles, UnusedPortsAreSkippedInOnePhrase) {
  const PathPlan plan = loopback_of({ethernet_port("a"), ethernet_port("d", ProbeFailure::PortDown),
                                     ethernet_port("u", {}, true), ethernet_port("v", ProbeFailure::PortDown, true)});
  EXPECT_THAT(pairs_in(plan), ElementsAre("aa"));
  EXPECT_THAT(plan.skipped, ElementsAre("d:1 is down", "the unused ports u:1, v:1"));
}

TEST(Roles, AnActivePortWithNoAddressIsProbedWhereNoDataPortIsUp) {
  EXPECT_THAT(pairs_in(loopback_of({ethernet_port("u", {}, true)})), ElementsAre("uu"));
  EXPECT_THAT(pairs_in(loopback_of({ethernet_port("d", ProbeFailure::PortDown), ethernet_port("u", {}, true)})),
              ElementsAre("uu"));
}

TEST(Roles, APortThatLooksUnusedIsProbedIfThePeerUsesThatRail) {
  const std::vector near{ethernet_port("a"), ethernet_port("b")};
  const std::vector far{ethernet_port("a"), ethernet_port("b", ProbeFailure::PortDown, true)};
  EXPECT_THAT(pairs_in(plan_paths(near, far, Pairing::Rails, false)), ElementsAre("aa", "bb"));
}

TEST(Bandwidth, OnlyAPathThatIsAllButDeadFailsAgainstItsLink) {
  EXPECT_TRUE(is_far_below_link(7.5e6, kNdr));
  EXPECT_TRUE(is_far_below_link(7.5e6, kNdr / 4));
  for (const double healthy : {90e9, 1.6e9, 100e6}) EXPECT_FALSE(is_far_below_link(healthy, kNdr)) << healthy;
}

TEST(Bandwidth, TheSlowerLinkCountsAndASoftwareDeviceHasNone) {
  PortInfo other = ib_port("b");
  other.rate = kNdr / 2;
  EXPECT_EQ(link_rate_of(ib_port("a"), other), kNdr / 2);
  other.software = true;
  EXPECT_FALSE(link_rate_of(ib_port("a"), other));
}

TEST(Bandwidth, APathIsComparedOnlyWithItsLike) {
  const std::vector<PathBandwidth> paths{{300, kNdr},       {20, kNdr},         {100, kNdr},
                                         {20, kNdr / 16},   {20, kNdr, true},   {std::nullopt, kNdr},
                                         {1, std::nullopt}, {900, std::nullopt}};
  for (std::size_t i = 0; i < paths.size(); ++i) {
    EXPECT_EQ(find_much_faster_path(paths, i), i == 1 ? std::optional<std::size_t>(0) : std::nullopt) << i;
  }
}

TEST(Bandwidth, ATimeoutOnAPathThatLosesNothingButCrawlsIsASlowPath) {
  LossTest loss_test{.small = {{32, 32}, {32, 32}}, .full = LossSample{{32, 32}, {32, 32}, 16s}, .mtu = 4096};
  const Fault slow = explain_loss({ProbeFailure::Timeout}, loss_test);
  EXPECT_EQ(slow.failure, ProbeFailure::SlowPath);
  EXPECT_THAT(slow.detail, HasSubstr("65.5 kb/s"));
  loss_test.full->slowest = 20ms;
  EXPECT_EQ(explain_loss({ProbeFailure::Timeout}, loss_test).failure, ProbeFailure::Timeout);
}

TEST(LocalSource, AVlansDotIsASlashInASysctlsName) {
  EXPECT_EQ(SourceChecks{"eth0.100"}.assignment("accept_local", 1), "net.ipv4.conf.eth0/100.accept_local=1");
}

TEST(CompletionStatus, WhatAProbeSaysOfItIsNotAboutJobs) {
  for (const StatusInfo& status : status_table()) {
    EXPECT_THAT(std::string(status.summary()), testing::Not(testing::ContainsRegex("NCCL|UCX|with GPU")));
    EXPECT_TRUE(status.summary().ends_with('.')) << status.status;
  }
  EXPECT_EQ(find_status(13)->summary(),
            "The peer answered but had no receive posted: its process is stalled or behind.");
}

}  // namespace
}  // namespace rdmatop::probes
