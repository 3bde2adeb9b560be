#include "tests/unit/analysis/scene.hpp"

namespace rdmatop::analysis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> findings_of(const std::string& driver, const std::vector<Counts>& each_second) {
  Scene scene;
  for (std::size_t i = 0; i < each_second.size(); ++i) scene.add_device(driver);
  scene.run(each_second);
  return scene.findings();
}

/// Ten million packets a second each way.
Counts busy(Counts more = {}) {
  more.insert({{"counters/port_xmit_packets", 10'000'000},
               {"counters/port_rcv_packets", 10'000'000},
               {"counters/port_xmit_data", 10'000'000'000},
               {"packet_seq_err", 0},
               {"local_ack_timeout_err", 0}});
  return more;
}

Counts rxe_sender(std::uint64_t sent, std::uint64_t received, std::uint64_t retries, std::uint64_t naks = 0) {
  return {{"sent_pkts", sent}, {"rcvd_pkts", received}, {"completer_retry_err", retries}, {"rcvd_seq_err", naks}};
}

TEST(TransportRules, EachFaultOnMlx5RaisesItsOwnFindingAlone) {
  const std::vector<std::pair<Counts, std::string>> cases{
      {{{"packet_seq_err", 2000}, {"local_ack_timeout_err", 300}}, "warning packet_loss"},
      {{{"out_of_sequence", 200'000}, {"duplicate_request", 900'000}}, "critical packet_loss"},
      {{{"ethtool/rx_discards_phy", 2000}}, "warning packet_loss"},
      {{{"local_ack_timeout_err", 60}, {"roce_adp_retrans", 80}}, "warning ack_timeout"},
      {{{"local_ack_timeout_err", 60}}, "warning ack_timeout"},
      {{{"req_remote_access_errors", 4}}, "warning qp_error_state"},
      {{{"duplicate_request", 50'000}}, "warning ack_timeout"},
      {{{"local_ack_timeout_err", 6}, {"roce_adp_retrans", 8}, {"req_transport_retries_exceeded", 1}},
       "critical retry_exceeded"},
      {{{"out_of_buffer", 5000}, {"out_of_sequence", 9000}}, "warning receiver_not_ready"},
      {{{"rnr_nak_retry_err", 5000}}, "warning receiver_not_ready"},
      {{{"req_rnr_retries_exceeded", 1}}, "critical receiver_not_ready"},
      {{{"np_ecn_marked_roce_packets", 600'000}}, "warning congestion"},
      {{{"rp_cnp_handled", 60'000}, {"counters/port_xmit_data", 1'000'000'000}}, "warning congestion"},
      {{{"rp_cnp_handled", 20'000}, {"counters/port_xmit_data", 1'000'000'000}}, "info congestion"},
      {{{"req_cqe_error", 9}, {"req_cqe_flush_error", 8}}, "critical completion_errors"},
      {{{"resp_cqe_error", 1}, {"resp_cqe_flush_error", 0}}, "critical completion_errors"},
      {{{"req_cqe_error", 1}, {"req_cqe_flush_error", 0}, {"local_ack_timeout_err", 14}}, "critical completion_errors"},
      {{{"req_cqe_error", 1}, {"req_cqe_flush_error", 0}, {"req_transport_retries_exceeded", 1}},
       "critical retry_exceeded"},
      {{{"ethtool/module_high_temp", 1}}, "warning high_temperature"},
      {{{"ethtool/module_bus_stuck", 1}}, "warning cable_error"},
      {{{"counters/port_xmit_wait", 800'000'000}, {"counters/port_xmit_data", 1'000'000'000}}, "warning congestion"},
      {{{"ethtool/tx_prio3_pause_duration", 100'000}}, "warning congestion"},
      {{{"ethtool/rx_prio3_pause_duration", 900'000}}, "critical pfc_storm"},
      {{{"ethtool/tx_pause_storm_error_events", 1}}, "critical pfc_storm"},
      {{{"counters/symbol_error", 4}}, "warning link_errors"},
      {{{"counters/port_rcv_errors", 4}, {"ethtool/rx_crc_errors_phy", 0}}, "warning link_errors"},
      {{{"counters/link_downed", 1}, {"packet_seq_err", 2000}}, "critical link_flap"}};
  for (const auto& [counts, expected] : cases) {
    EXPECT_THAT(findings_of("mlx5", {busy(counts)}), ElementsAre(expected + " mlx5_0")) << counts.begin()->first;
  }
}

TEST(TransportRules, WhatAHealthyFabricDoesRaisesNothing) {
  EXPECT_THAT(findings_of("mlx5", {busy({{"packet_seq_err", 20},
                                         {"out_of_sequence", 20},
                                         {"roce_adp_retrans", 10},
                                         {"rnr_nak_retry_err", 3},
                                         {"np_ecn_marked_roce_packets", 2000},
                                         {"rp_cnp_handled", 50'000},
                                         {"roce_slow_restart_cnps", 49'000},
                                         {"counters/port_xmit_wait", 1'000'000},
                                         {"ethtool/rx_prio3_pause_duration", 3000},
                                         {"ethtool/rx_corrected_bits_phy", 1'000'000}})}),
              IsEmpty());
}

TEST(TransportRules, NormalLifeAtLineRateRaisesNothing) {
  for (const Counts& normal : std::vector<Counts>{
           {{"np_ecn_marked_roce_packets", 2'000'000},
            {"np_cnp_sent", 500'000},
            {"counters/port_rcv_data", 12'000'000'000}},
           {{"rp_cnp_handled", 500'000}},
           {{"counters/port_xmit_wait", 800'000'000}, {"counters/port_xmit_data", 7'000'000'000}},
           {{"ethtool/tx_pause_storm_warning_events", 1}},
           {{"req_cqe_error", 4000}, {"req_cqe_flush_error", 4000}, {"resp_cqe_error", 9}, {"resp_cqe_flush_error", 9}},
           {{"ethtool/rx_discards_phy", 100},
            {"counters/port_rcv_packets", 2000},
            {"ethtool/rx_packets_phy", 9'000'000}}})
    EXPECT_THAT(findings_of("mlx5", {busy(normal)}), IsEmpty()) << normal.begin()->first;
}

TEST(TransportRules, FailuresAsAJobIsKilledAreANoteAndThoseBeforeItEndsAreNot) {
  const auto with_end_after = [](int samples, const char* counter) {
    Scene scene;
    scene.add_device("mlx5", {{"req_cqe_error", 0}, {"req_cqe_flush_error", 0}, {counter, 0}});
    scene.hold(7, 64);
    scene.sample();
    scene.counter("req_cqe_error").value = scene.counter(counter).value = 3;
    for (int i = 0; i < samples; ++i) scene.sample();
    scene.now.devices[0].owners.clear();
    for (int i = 0; i < 3; ++i) scene.sample();
    return scene.findings();
  };
  EXPECT_THAT(with_end_after(0, "req_cqe_error"), ElementsAre("info completion_errors mlx5_0"));
  EXPECT_THAT(with_end_after(1, "req_cqe_error"), ElementsAre("critical completion_errors mlx5_0"));
  EXPECT_THAT(with_end_after(0, "req_remote_access_errors"), IsEmpty());
  EXPECT_THAT(with_end_after(1, "req_remote_access_errors"), ElementsAre("warning qp_error_state mlx5_0"));
}

TEST(TransportRules, LightCongestionIsAWarningOnThePortThatFallsBehind) {
  const Counts slowed = busy({{"rp_cnp_handled", 20'000}, {"counters/port_xmit_data", 1'000'000'000}});
  EXPECT_THAT(findings_of("mlx5", {busy(), slowed}), ElementsAre("warning congestion mlx5_1"));
}

TEST(TransportRules, AFewDropsOrEarlyRetransmissionsOnAQuietPortRaiseNothing) {
  const Counts quiet{{"counters/port_xmit_packets", 10},
                     {"counters/port_rcv_packets", 10},
                     {"counters/port_xmit_discards", 7},
                     {"local_ack_timeout_err", 0},
                     {"roce_adp_retrans", 1}};
  EXPECT_THAT(findings_of("mlx5", {quiet}), IsEmpty());
}

TEST(TransportRules, APortThatStandsOutFromItsSiblingsIsNamedSooner) {
  const Counts lossy = busy({{"packet_seq_err", 200}});
  EXPECT_THAT(findings_of("mlx5", {lossy, lossy, lossy}), IsEmpty());
  EXPECT_THAT(findings_of("mlx5", {busy(), lossy, busy()}), ElementsAre("warning packet_loss mlx5_1"));
}

TEST(TransportRules, AdaptiveRoutingIsMentionedAndSilencesNothing) {
  Scene scene;
  scene.add_device("mlx5").routing = RoutingState{.adaptive_routing = AdaptiveRouting::On};
  scene.run({busy({{"out_of_sequence", 2000}})});
  EXPECT_THAT(scene.findings(), ElementsAre("warning packet_loss mlx5_0"));
  EXPECT_THAT(scene.worst().evidence,
              ElementsAre("out_of_sequence +10,000 in 5 s", HasSubstr("reordering is possible")));
}

TEST(TransportRules, BoundCountersSayWhoseQpsSuffer) {
  Scene scene;
  scene.add_device("mlx5");
  for (const std::uint64_t naks : {0, 50}) {
    scene.counter("packet_seq_err").value = naks;
    scene.port().bound_counters = {{.id = 1, .pid = 7, .counters = {{.name = "packet_seq_err", .value = naks}}}};
    scene.sample();
  }
  EXPECT_THAT(scene.worst().evidence, Contains("packet_seq_err +50 in 1 s on the QPs of pid 7"));
}

// The Slurm health check goes by these words to leave a node alone.
TEST(LinkRules, FaultsOfTheFabricAreWordedApartFromTheHostsOwn) {
  Scene scene;
  scene.add_device("mlx5");
  scene.run({{{"rx_icrc_encapsulated", 5}}});
  EXPECT_THAT(scene.worst().summary, HasSubstr("on their path"));
  scene.port() = {.state = PortState::Init, .link_layer = LinkLayer::InfiniBand};
  scene.sample();
  EXPECT_THAT(scene.worst().summary, HasSubstr("subnet manager"));
}

TEST(TransportRules, SoftRocesOwnTimerIsNoFaultEvenOnAStarvedHost) {
  EXPECT_THAT(findings_of("rxe", {rxe_sender(10'000, 700, 6)}), IsEmpty());
  EXPECT_THAT(findings_of("rxe", {rxe_sender(10'000, 700, 15)}), IsEmpty());
  EXPECT_THAT(findings_of("rxe", {rxe_sender(800, 60, 6)}), IsEmpty());
  EXPECT_THAT(findings_of("rxe", {rxe_sender(3200, 330, 11)}), ElementsAre("warning ack_timeout rxe_0"));
  EXPECT_THAT(findings_of("rxe", {rxe_sender(16, 0, 1)}), ElementsAre("critical ack_timeout rxe_0"));
  EXPECT_THAT(findings_of("rxe", {rxe_sender(6400, 470, 45, 30)}), ElementsAre("warning packet_loss rxe_0"));
}

TEST(TransportRules, ABlackHoleIsNotDilutedByTheTrafficBeforeIt) {
  Scene scene;
  scene.add_device("rxe");
  scene.run({rxe_sender(10'000, 700, 6)});
  *scene.counter("sent_pkts").value += 240;
  *scene.counter("completer_retry_err").value += 15;
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("critical ack_timeout rxe_0"));
}

TEST(TransportRules, ASignalThatTheDriverLacksIsNotChecked) {
  Scene scene;
  scene.add_device("hns");
  std::vector<FindingId> unchecked;
  for (const NotChecked& each : scene.run({{{"tx_pkt", 5}, {"rx_cnp_pkt", 0}}}).not_checked)
    unchecked.push_back(each.id);
  EXPECT_THAT(unchecked, testing::IsSupersetOf({FindingId::PacketLoss, FindingId::AckTimeout, FindingId::PfcStorm}));
  EXPECT_THAT(unchecked, testing::Not(Contains(FindingId::Congestion)));
}

TEST(Hysteresis, AFindingKeepsItsStartAndOutlastsItsCauseByTheHoldTime) {
  Scene scene(AnalyzerOptions{});
  scene.add_device("mlx5", {{"req_transport_retries_exceeded", 40}});
  scene.sample();
  scene.sample();
  EXPECT_THAT(scene.findings(), IsEmpty());
  scene.counter("req_transport_retries_exceeded").value = 41;
  const WallTime start = scene.sample().snapshot->wall_time;
  for (int second = 0; second < 18; ++second) scene.sample();
  EXPECT_EQ(scene.worst().since, start);
  EXPECT_EQ(scene.worst().last_seen, start + 9s);
  EXPECT_THAT(scene.sample().findings, IsEmpty());
}

TEST(LinkRules, ADownPortIsAnEmergencyOnlyIfItWasInUse) {
  Scene scene;
  scene.add_device("mlx5");
  scene.add_device("mlx5");
  scene.port().state = PortState::Down;
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("info link_down mlx5_0"));
  scene.add_device("mlx5");
  scene.add_device("mlx5");
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning link_down mlx5_0"));
  scene.counter("counters/port_rcv_data").value = 1;
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("critical link_down mlx5_0"));
}

TEST(LinkRules, AFlapIsOneFindingUntilTheLinkStaysDownAndClearsOnceItStaysUp) {
  Scene scene;
  scene.add_device("rxe");
  const auto pass = [&](std::initializer_list<PortState> states, Duration each = 1s) {
    for (const PortState state : states) {
      scene.port().state = state;
      scene.sample(each);
    }
    return scene.findings();
  };
  using enum PortState;
  EXPECT_THAT(pass({Active, Down}), ElementsAre("critical link_down rxe_0"));
  EXPECT_THAT(pass({Active}), ElementsAre("warning link_flap rxe_0"));
  EXPECT_THAT(pass({Down}), ElementsAre("critical link_flap rxe_0"));
  EXPECT_THAT(pass({Down, Down, Down}), ElementsAre("critical link_down rxe_0", "critical link_flap rxe_0"));
  EXPECT_THAT(pass({Active, Active, Active}, 30s), IsEmpty());
}

TEST(LinkRules, ACableThatIsPulledBetweenTheReadingsOfThePortAndItsInterfaceIsNoFlap) {
  for (const bool carrier_was_read_first : {false, true}) {
    Scene scene;
    scene.add_device("rxe");
    scene.port().netdev = Netdev{.name = "eth0", .carrier = true, .carrier_up_count = 1, .carrier_down_count = 1};
    scene.sample();
    scene.port().netdev->carrier = carrier_was_read_first;
    scene.port().netdev->carrier_down_count = 2;
    scene.sample();
    EXPECT_THAT(scene.findings(), IsEmpty());
    scene.port().netdev->carrier = false;
    scene.sample();
    EXPECT_THAT(scene.findings(), IsEmpty());
    scene.port().state = PortState::Down;
    scene.sample();
    EXPECT_THAT(scene.findings(), ElementsAre("critical link_down rxe_0"));
  }
}

TEST(LinkRules, AFlapBetweenTwoSamplesIsSeenByTheCarrierCounts) {
  Scene scene;
  scene.add_device("rxe");
  scene.port().netdev = Netdev{.name = "eth0", .carrier = true, .carrier_up_count = 1, .carrier_down_count = 1};
  scene.sample();
  scene.port().netdev->carrier_up_count = scene.port().netdev->carrier_down_count = 2;
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning link_flap rxe_0"));
}

TEST(LinkRules, AVfThatPodsTakeAndReturnIsNeverAFaultUntilItsLinkIsLostUnderAJob) {
  Scene scene;
  scene.add_device("mlx5", {{"counters/port_rcv_data", 9}}).pci =
      PciFunction{.parent_address = "0000:1a:00.0", .virtual_function = true};
  const auto with = [&](PortState state, std::uint64_t qps) {
    scene.port().state = state;
    scene.hold(7, qps);
    scene.sample();
    return scene.findings();
  };
  for (int pod = 0; pod < 3; ++pod) {
    EXPECT_THAT(with(PortState::Down, 0), ElementsAre("info link_down mlx5_0"));
    EXPECT_THAT(with(PortState::Active, 0), IsEmpty());
    EXPECT_THAT(with(PortState::Active, 8), IsEmpty());
  }
  EXPECT_THAT(with(PortState::Down, 8), ElementsAre("critical link_down mlx5_0"));
}

TEST(LinkRules, APortThatIsSetDownIsAFaultOnlyDuringTheWatchOrUnderAJob) {
  Scene scene;
  scene.add_device("mlx5", {{"counters/port_rcv_data", 9}});
  const auto set = [&](bool up) {
    scene.port().state = up ? PortState::Active : PortState::Down;
    scene.port().netdev = Netdev{.name = "eth0", .admin_up = up};
    scene.sample();
    return scene.findings();
  };
  EXPECT_THAT(set(false), ElementsAre("info link_down mlx5_0"));
  scene.hold(7, 1);
  EXPECT_THAT(set(false), ElementsAre("critical link_down mlx5_0"));
  scene.hold(7, 0);
  EXPECT_THAT(set(true), IsEmpty());
  scene.sample(1min);
  EXPECT_THAT(set(false), Contains("critical link_down mlx5_0"));
}

TEST(LinkRules, ASlowPortIsJudgedAgainstCardsOfItsOwnModel) {
  Scene scene;
  for (int i = 0; i < 3; ++i) scene.add_device("mlx5");
  scene.port(1).rate_bits_per_second = 200'000'000'000;
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("info link_degraded mlx5_1"));
  for (const auto& [gid, expected] : {std::pair("fe80::1", "info"), {"fe80:0:0:2::1", "warning"}}) {
    for (Device& device : scene.now.devices) {
      device.ports[0].link_layer = LinkLayer::InfiniBand;
      device.ports[0].gids = {{0, *Gid::parse(gid)}};
    }
    scene.sample();
    EXPECT_THAT(scene.findings(), ElementsAre(std::string(expected) + " link_degraded mlx5_1"));
  }
  scene.now.devices[1].board_id = "storage";
  scene.sample();
  EXPECT_THAT(scene.findings(), IsEmpty());
}

TEST(LinkRules, ASlowPcieLinkIsAWarningWhereItHoldsThePortBack) {
  Scene scene;
  Device& device = scene.add_device("mlx5");
  device.pci = PciFunction{
      .address = "0000:1a:00.0", .gigatransfers = 16, .max_gigatransfers = 32, .width = 16, .max_width = 16};
  scene.port().rate_bits_per_second = 200'000'000'000;
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("info link_degraded mlx5_0"));
  device.pci->width = 8;
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning link_degraded mlx5_0"));
}

TEST(LinkRules, ABondThatLostAMemberIsDegraded) {
  Scene scene;
  scene.add_device("mlx5");
  scene.port().netdev = Netdev{.name = "bond0", .bond_members = {{"eth0", true}, {"eth1", false}}};
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning link_degraded mlx5_0"));
  EXPECT_THAT(scene.worst().evidence, ElementsAre("down: eth1"));
}

TEST(SettingRules, MtusAreComparedAsRdmaSeesThem) {
  Scene scene;
  for (const std::uint64_t mtu : {9000, 4200, 1500})
    scene.add_device("mlx5").ports[0].netdev = Netdev{.name = "eth", .mtu = mtu};
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning mtu_mismatch mlx5_2"));
}

TEST(SettingRules, AGidIndexMustNameARoutableV2Entry) {
  Scene scene;
  scene.add_device("mlx5");
  scene.port().gids = {{1, *Gid::parse("fe80::1"), GidType::RoceV2},
                       {2, *Gid::parse("192.0.2.1"), GidType::IbOrRoceV1}};
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("info gid_unusable mlx5_0"));
  scene.hold(7, 1);
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning gid_unusable mlx5_0"));
  EXPECT_FALSE(scene.worst().drain);
  scene.port().gids->push_back({3, *Gid::parse("192.0.2.1"), GidType::RoceV2});
  scene.hold(7, 1).process.nccl_settings = {{"NCCL_IB_GID_INDEX", "3"}};
  scene.hold(8, 1).process.nccl_settings = {{"NCCL_IB_GID_INDEX", "5"}};
  scene.hold(9, 1).process.nccl_settings = {{"NCCL_IB_GID_INDEX", "-1"}};
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning gid_unusable mlx5_0"));
  EXPECT_EQ(scene.worst().pid, 8);
  EXPECT_FALSE(scene.worst().drain);
}

TEST(SettingRules, ATrafficClassMustLandOnAProtectedPriority) {
  Scene scene;
  scene.add_device("mlx5");
  Qos& qos = scene.port().netdev.emplace(Netdev{.qos = {.pfc_mask = 1 << 3, .ecn_sender_mask = 0xff}}).qos;
  for (int dscp = 0; dscp < 64; ++dscp) qos.dscp_priority.push_back(dscp / 8);
  const auto with_class = [&](const std::string& traffic_class) {
    scene.hold(7, 1).process.nccl_settings = {{"NCCL_IB_TC", traffic_class}};
    scene.sample();
    return scene.findings();
  };
  EXPECT_THAT(with_class("106"), IsEmpty());
  EXPECT_THAT(with_class("160"), ElementsAre("warning qos_mismatch mlx5_0"));
  EXPECT_THAT(scene.worst().summary, HasSubstr("priority 5 of mlx5_0:1, which has no PFC"));
  EXPECT_THAT(with_class(""), ElementsAre("info qos_mismatch mlx5_0"));
  qos.guessed_dscps = std::uint64_t{1} << 40;
  EXPECT_THAT(with_class("160"), ElementsAre("info qos_mismatch mlx5_0"));
  qos.pfc_mask = 0;
  EXPECT_THAT(with_class("160"), IsEmpty());
  qos.pfc_mask = 1 << 3;
  qos.forced_traffic_class = 106;
  EXPECT_THAT(with_class("160"), IsEmpty());
}

TEST(SettingRules, TheNicsWhoseAdaptiveRoutingDiffersFromTheRestAreNamed) {
  using enum AdaptiveRouting;
  const auto with = [](std::initializer_list<AdaptiveRouting> states) {
    Scene scene;
    for (const AdaptiveRouting state : states)
      scene.add_device("mlx5").routing = RoutingState{.adaptive_routing = state};
    scene.sample();
    return scene.findings();
  };
  EXPECT_THAT(with({On, Off}), ElementsAre("warning ar_mismatch mlx5_1"));
  EXPECT_THAT(with({Off, Off, On}), ElementsAre("warning ar_mismatch mlx5_2"));
  EXPECT_THAT(with({On, Unsupported, SubnetManager, Unknown}), IsEmpty());
}

}  // namespace
}  // namespace rdmatop::analysis
