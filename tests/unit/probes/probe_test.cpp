#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "probes/advice.hpp"
#include "probes/capacity/users.hpp"
#include "probes/checks/checks.hpp"
#include "probes/checks/loss_test.hpp"
#include "probes/memory/scratch.hpp"
#include "probes/path/gid_choice.hpp"
#include "probes/path/pairing.hpp"
#include "probes/peer/client.hpp"

namespace rdmatop::probes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

GidEntry gid_entry(int index, std::string_view address, GidType type) { return {index, *Gid::parse(address), type}; }

std::vector<GidEntry> connectx_gids() {
  return {gid_entry(0, "fe80::1", GidType::IbOrRoceV1),  gid_entry(1, "fe80::1", GidType::RoceV2),
          gid_entry(2, "10.0.0.1", GidType::IbOrRoceV1), gid_entry(3, "10.0.0.1", GidType::RoceV2),
          gid_entry(6, "2001:db8::1", GidType::RoceV2),  gid_entry(7, "10.9.0.1", GidType::RoceV2)};
}

TEST(GidChoice, FollowsNcclsFamilyRangeAndVersion) {
  EXPECT_EQ(choose_gid(connectx_gids(), {})->entry.index, 3);
  EXPECT_EQ(choose_gid(connectx_gids(), {.roce_version = 1})->entry.index, 2);
  EXPECT_EQ(choose_gid(connectx_gids(), {.ipv6 = true})->entry.index, 6);
  EXPECT_EQ(choose_gid(connectx_gids(), {.range = "10.8.0.0/15"})->entry.index, 7);
  EXPECT_EQ(choose_gid(connectx_gids(), {.range = "10.10.0.0/15"})->entry.index, 0);
  EXPECT_EQ(choose_gid(connectx_gids(), {.index = 1})->entry.index, 1);
}

TEST(GidChoice, AnEmptyEntryIsUnusable) {
  EXPECT_EQ(choose_gid(connectx_gids(), {.index = 4}).error().failure, ProbeFailure::GidUnusable);
  EXPECT_THAT(choose_gid({}, {}).error().detail, HasSubstr("no GID at all"));
}

TEST(HcaList, NamesArePrefixesUnlessMadeExact) {
  EXPECT_TRUE(HcaList("mlx5_1").admits("mlx5_10", 1));
  EXPECT_FALSE(HcaList("=mlx5_1").admits("mlx5_10", 1));
  EXPECT_TRUE(HcaList("^=mlx5_1,mlx5_4").admits("mlx5_10", 1));
  EXPECT_FALSE(HcaList("^=mlx5_1,mlx5_4").may_admit("mlx5_4"));
  EXPECT_FALSE(HcaList("mlx5_0:2").admits("mlx5_0", 1));
  EXPECT_TRUE(HcaList("^mlx5_0:2").admits("mlx5_0", 1));
}

RC_GTEST_PROP(HcaList, NeverRulesOutADeviceWhosePortItAdmits, ()) {
  const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("^=ab:,12")));
  const HcaList list(text.substr(0, 8));
  for (const char* device : {"a", "ab", "b"})
    RC_ASSERT(list.may_admit(device) || !(list.admits(device, 1) || list.admits(device, 2)));
}

TEST(PathSettings, TheFirstSourceWinsAndMinusOneIsUnset) {
  const auto settings = parse_path_settings({{"NCCL_IB_TC", "0x6a"}, {"NCCL_IB_TC", "x"}, {"NCCL_IB_GID_INDEX", "-1"}});
  EXPECT_EQ(settings->service.traffic_class, 106);
  EXPECT_FALSE(settings->gid.index);
  EXPECT_EQ(parse_path_settings({{"NCCL_IB_SL", "16", "pid 7"}}).error().message,
            "NCCL_IB_SL=16 (from pid 7) must be from 0 to 15");
}

TEST(PeerAddress, TakesNamesAndBothAddressFamilies) {
  EXPECT_EQ(parse_address("node17", 5)->text(), "node17:5");
  EXPECT_EQ(parse_address("2001:db8::7", 5)->text(), "[2001:db8::7]:5");
  EXPECT_EQ(parse_address("[::1]:9", std::nullopt)->host, "::1");
  for (const char* bad : {"", ":9", "a:", "a:65536", "-oProxy=x", "a b", "[]:1"})
    EXPECT_FALSE(parse_address(bad, 5)) << bad;
}

RC_GTEST_PROP(Payload, AnyFlippedBitIsFound, (std::uint32_t seed, std::uint32_t index)) {
  std::vector<std::uint8_t> message(256);
  fill_message(message, seed, index);
  RC_ASSERT(!first_wrong_byte(message, seed, index) && index_of_message(message) == index);
  const auto bit = *rc::gen::inRange<std::size_t>(0, message.size() * 8);
  message[bit / 8] ^= 1U << bit % 8;
  RC_ASSERT(first_wrong_byte(message, seed, index).value() == bit / 8);
}

TEST(ProbeLatency, IsHalfOfTheRoundTripByNearestRank) {
  std::vector<Duration> trips;
  for (int i = 200; i > 0; --i) trips.emplace_back(2 * i);
  const Latency latency = one_way_latency(trips);
  EXPECT_THAT((std::array{latency.p50, latency.p99, latency.max}), ElementsAre(100ns, 198ns, 200ns));
  EXPECT_EQ(one_way_latency({10ns}).p50, 5ns);
}

ProbeFailure loss_cause(std::uint32_t out, std::uint32_t back, std::optional<std::uint32_t> full) {
  LossTest loss_test{.small = {{32, out}, {32, back}}};
  if (full) loss_test.full = {{32, *full}, {32, 32}};
  return explain_loss({ProbeFailure::RetryExceeded}, loss_test).failure;
}

TEST(LossTest, TellsTheKindsOfLossApart) {
  EXPECT_EQ(loss_cause(0, 0, {}), ProbeFailure::TotalLoss);
  EXPECT_EQ(loss_cause(32, 0, {}), ProbeFailure::TotalLoss);
  EXPECT_EQ(loss_cause(32, 31, 0), ProbeFailure::LargePacketLoss);
  EXPECT_EQ(loss_cause(32, 32, 31), ProbeFailure::PartialLoss);
  EXPECT_EQ(loss_cause(32, 32, 32), ProbeFailure::RetryExceeded);
}

TEST(LossTest, HeavyRandomLossIsNoPattern) {
  EXPECT_EQ(loss_cause(3, 0, {}), ProbeFailure::PartialLoss);
  EXPECT_EQ(loss_cause(3, 4, 0), ProbeFailure::PartialLoss);
}

TEST(Advice, EveryFailureHasANextCommandAndNamesFromAPeerStayWords) {
  const ProbePort here{.host = "node1", .device = "x;y"};
  for (const ProbeFailure cause : all_of_enum<ProbeFailure>()) {
    EXPECT_EQ(next_commands(cause, here, {}).empty(),
              cause == ProbeFailure::NotSupported || cause == ProbeFailure::Interrupted);
  }
  EXPECT_EQ(next_commands(ProbeFailure::PortDown, here, {})[0], R"(ssh node1 "rdmatop doctor --device 'x;y'")");
}

PortInfo roce_port(const std::string& device, std::string_view address) {
  PortInfo port{{.device = device, .link_layer = LinkLayer::Ethernet}};
  if (address.empty()) port.problem = Fault{ProbeFailure::PortDown};
  if (!address.empty()) port.gid = gid_entry(3, address, GidType::RoceV2);
  return port;
}

std::vector<std::string> rails_of(const std::vector<PortInfo>& near, const std::vector<PortInfo>& far) {
  std::vector<std::string> rails;
  for (const PortPair& pair : plan_paths(near, far, Pairing::Rails, false).pairs)
    rails.push_back(pair.from.device + pair.to.device);
  return rails;
}

TEST(Pairing, RailsGoByNameThenSubnetThenOrder) {
  EXPECT_THAT(rails_of({roce_port("a", "10.0.1.1"), roce_port("b", "10.0.2.1"), roce_port("c", "10.0.3.1")},
                       {roce_port("x", "10.9.9.2"), roce_port("y", "10.0.2.2"), roce_port("a", "10.0.7.2")}),
              ElementsAre("aa", "by", "cx"));
}

TEST(Pairing, ARailThatIsDownAtOneEndIsProbedAndOneDownAtBothIsNot) {
  EXPECT_THAT(rails_of({roce_port("a", "10.0.1.1"), roce_port("b", ""), roce_port("c", "")},
                       {roce_port("a", "10.0.1.2"), roce_port("b", "10.0.2.2"), roce_port("c", "")}),
              ElementsAre("aa", "bb"));
}

TEST(Pairing, ANicThatOnlyThePeerHasIsMentioned) {
  const PathPlan plan = plan_paths({roce_port("a", "10.0.1.1")},
                                   {roce_port("a", "10.0.1.2"), roce_port("b", "10.0.2.2")}, Pairing::Rails, false);
  EXPECT_THAT(plan.skipped, ElementsAre("b:1 has no counterpart at the other end"));
}

TEST(CapacityUsers, KernelHousekeepingIsNoUserButAStorageClientIs) {
  Snapshot snapshot;
  Device& device = snapshot.devices.emplace_back(Device{.name = "mlx5_0"});
  EXPECT_THAT(require_unused(snapshot, "mlx5_0", 7).error().message, HasSubstr("cannot see"));
  device.resources[ResourceKind::Qp].used = 3;
  device.owners = {{.kind = OwnerKind::Kernel, .kernel_module = "ib_core", .qps = 1},
                   {.kind = OwnerKind::Kernel, .kernel_module = "mlx5_ib", .qps = 1},
                   {.kind = OwnerKind::Kernel, .kernel_module = "ib_srpt", .pds = 1},
                   {.process = {.pid = 7}}};
  EXPECT_TRUE(require_unused(snapshot, "mlx5_0", 7));
  device.owners.push_back({.kind = OwnerKind::Kernel, .kernel_module = "nvme_rdma", .qps = 1});
  EXPECT_EQ(require_unused(snapshot, "mlx5_0", 7).error().message, "mlx5_0 is in use by kernel (nvme_rdma)");
}

TEST(CapacityUsers, TheCardsOtherPortAndItsVfsCount) {
  const auto refusal_with_a_job_on = [](const PciFunction& function) {
    Snapshot snapshot{
        .devices = {{.name = "own", .pci = PciFunction{"0000:1a:00.0"}}, {.name = "other", .pci = function}}};
    for (Device& device : snapshot.devices) device.resources[ResourceKind::Qp].used = 1;
    snapshot.devices[1].owners = {{.process = {.pid = 8, .command = "job"}}};
    const Status unused = require_card_unused(snapshot, "own", 7);
    return unused ? "" : unused.error().message;
  };
  EXPECT_EQ(refusal_with_a_job_on({"0000:1a:00.1"}), "own shares its card's firmware: other is in use by job (pid 8)");
  EXPECT_NE(refusal_with_a_job_on({"0000:1a:04.2", "0000:1a:00.1"}), "");
  EXPECT_EQ(refusal_with_a_job_on({"0000:1b:00.0"}), "");
  EXPECT_EQ(refusal_with_a_job_on({"0001:1a:00.0"}), "");
}

}  // namespace
}  // namespace rdmatop::probes
