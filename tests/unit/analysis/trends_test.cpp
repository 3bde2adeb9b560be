#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/unit/analysis/scene.hpp"

namespace rdmatop::analysis {
namespace {

constexpr std::uint64_t kTwoTo32 = std::uint64_t{1} << 32;

TEST(CounterTable, EveryRowIsFoundUnderItsOwnNameAndNoOtherIs) {
  for (const CounterSpec& spec : counter_table()) {
    std::string name(spec.name);
    const std::size_t hole = name.find("{}");
    if (hole != std::string::npos) name.replace(hole, 2, "3");
    const CounterMatch match = find_counter_spec(spec.driver, spec.group, name);
    EXPECT_EQ(match.spec, &spec) << name;
    EXPECT_EQ(match.priority, hole == std::string::npos ? std::nullopt : std::optional(3)) << name;
    EXPECT_FALSE(spec.meaning.empty()) << name;
  }
  EXPECT_EQ(find_counter_spec("mlx5", CounterGroup::Ethtool, "rx_prio8_pause_duration").spec, nullptr);
  EXPECT_EQ(find_counter_spec("mlx5", CounterGroup::Ethtool, "out_of_buffer").spec, nullptr);
  EXPECT_EQ(find_counter_spec("efa", CounterGroup::Hardware, "packet_seq_err").spec, nullptr);
  EXPECT_EQ(find_counter_spec("", CounterGroup::Hardware, "packet_seq_err").spec->signal, Signal::SequenceNaks);
}

TEST(Trends, AFirstSampleGivesTotalsInBytesAndNoRates) {
  Scene scene;
  scene.add_device("mlx5", {{"counters/port_xmit_data", 1000}, {"never_heard_of", 7}});
  scene.sample();
  EXPECT_EQ(scene.activity()[Signal::TxBytes].total, 4000U);
  EXPECT_EQ(scene.activity()[Signal::TxBytes].per_second, std::nullopt);
  EXPECT_EQ(scene.activity()[Signal::RxBytes].total, std::nullopt);
  EXPECT_EQ(scene.activity().counters[1].trend.total, 7U);
}

RC_GTEST_PROP(Trends, A32BitCounterIsCarriedThroughItsWraps, ()) {
  std::uint64_t total = kTwoTo32 - *rc::gen::inRange<std::uint64_t>(1, 1 << 27);
  Scene scene;
  scene.add_device("mlx5", {{"packet_seq_err", total}});
  scene.sample();
  for (const auto step : *rc::gen::container<std::vector<std::uint64_t>>(rc::gen::inRange<std::uint64_t>(0, 1 << 26))) {
    total += step;
    scene.counter("packet_seq_err").value = total % kTwoTo32;
    scene.sample(2s);
    RC_ASSERT(scene.activity()[Signal::SequenceNaks].total.value() == total);
    RC_ASSERT(scene.activity()[Signal::SequenceNaks].per_second.value() == static_cast<double>(step) / 2);
  }
}

RC_GTEST_PROP(Trends, NoRunOfReadingsMakesA64BitCounterRiseMoreThanItDid, (const std::vector<std::uint32_t>& values)) {
  Scene scene;
  scene.add_device("rxe", {{"sent_pkts", 0}});
  scene.sample();
  std::uint64_t before = 0;
  for (const std::uint64_t value : values) {
    scene.counter("sent_pkts").value = value;
    scene.sample();
    const Trend& trend = scene.activity()[Signal::TxPackets];
    RC_ASSERT(trend.total.value() == value);
    RC_ASSERT(trend.per_second.has_value() == (value >= before));
    RC_ASSERT(trend.step == value - std::min(value, before));
    before = value;
  }
}

TEST(Trends, AResetIsNoWrapEvenFromNearTheTop) {
  for (const auto& [errors, packets] :
       {std::pair<std::uint64_t, std::uint64_t>{3'000'000'000, 0}, {kTwoTo32 - 10, 500}}) {
    Scene scene;
    scene.add_device("mlx5", {{"packet_seq_err", errors}, {"counters/port_xmit_packets", packets}});
    scene.sample();
    scene.counter("packet_seq_err").value = 2;
    scene.counter("counters/port_xmit_packets").value = 0;
    scene.sample();
    EXPECT_EQ(scene.activity()[Signal::SequenceNaks].total, 2U);
    EXPECT_EQ(scene.activity()[Signal::SequenceNaks].per_second, std::nullopt);
    EXPECT_THAT(scene.findings(), testing::IsEmpty());
  }
}

TEST(Trends, ASaturatedCounterHasNoRateAndAWiderOneTakesOver) {
  Scene scene;
  scene.add_device("mlx4", {{"counters/port_xmit_data", kTwoTo32 - 1}, {"counters/symbol_error", 65535}});
  scene.run({{{"counters_ext/port_xmit_data_64", 10}}});
  EXPECT_TRUE(scene.activity()[Signal::SymbolErrors].saturated);
  EXPECT_EQ(scene.activity()[Signal::SymbolErrors].per_second, std::nullopt);
  EXPECT_EQ(scene.activity()[Signal::TxBytes].per_second, 40);
  EXPECT_THAT(scene.findings(), testing::ElementsAre("info counter_saturated mlx4_0"));
}

TEST(Trends, AGaugeHasAValueAndNoRate) {
  Scene scene;
  scene.add_device("bnxt_re");
  scene.run({{{"active_qps", 10}}});
  EXPECT_EQ(scene.activity().counters[0].trend.total, 50U);
  EXPECT_EQ(scene.activity().counters[0].trend.per_second, std::nullopt);
}

TEST(Trends, CountersOfOneSignalAddUpWithinAGroupAndNotAcrossGroups) {
  Scene scene;
  scene.add_device("irdma");
  scene.run({{{"ip4OutOctets", 100}, {"ip6OutOctets", 20}, {"counters/port_xmit_data", 30}, {"netdev/tx_bytes", 5}}});
  EXPECT_EQ(scene.activity()[Signal::TxBytes].per_second, 120);
  EXPECT_FALSE(scene.activity().bytes_from_netdev);
}

TEST(Trends, TheNetdevStandsInOnlyWhereTheDriverCountsNoBytes) {
  Scene scene;
  scene.add_device("rxe");
  scene.run({{{"sent_pkts", 3}, {"netdev/tx_bytes", 500}, {"netdev/tx_packets", 9}}});
  EXPECT_EQ(scene.activity()[Signal::TxBytes].per_second, 500);
  EXPECT_EQ(scene.activity()[Signal::TxPackets].per_second, 3);
  EXPECT_TRUE(scene.activity().bytes_from_netdev);
}

TEST(Trends, AMissedReadingIsUnknownAndTheNextSpansTheGap) {
  Scene scene;
  scene.add_device("efa", {{"tx_bytes", 100}, {"netdev/tx_bytes", 1}});
  scene.sample();
  scene.counter("tx_bytes").value.reset();
  scene.sample();
  EXPECT_EQ(scene.activity()[Signal::TxBytes].total, std::nullopt);
  scene.port().counters.clear();
  scene.sample();
  scene.counter("tx_bytes").value = 400;
  scene.sample();
  EXPECT_EQ(scene.activity()[Signal::TxBytes].per_second, 100);
}

TEST(Trends, ASlowCounterIsRatedByItsOwnTimesAndKeepsItsRateBetweenThem) {
  Scene scene;
  scene.add_device("mlx5");
  for (std::uint64_t second = 0; second < 50; ++second) {
    if (second % 30 == 0)
      scene.counter("counters/symbol_error") = {CounterGroup::Port, "symbol_error", second * 2, {}, scene.now.taken_at};
    scene.sample();
  }
  EXPECT_EQ(scene.activity()[Signal::SymbolErrors].per_second, 2);
  EXPECT_EQ(scene.activity()[Signal::SymbolErrors].step, 0U);
}

TEST(Trends, ARenameKeepsTheHistoryAndANewIndexOrBootDoesNot) {
  Scene scene;
  Device& device = scene.add_device("rxe");
  device.index = 4;
  scene.run({{{"sent_pkts", 5}}});
  device.name = "rail0";
  scene.sample();
  EXPECT_EQ(scene.activity()[Signal::TxPackets].per_second, 0);
  device.index = 5;
  scene.sample();
  EXPECT_EQ(scene.activity()[Signal::TxPackets].per_second, std::nullopt);
  scene.sample();
  EXPECT_THAT(scene.findings(), testing::IsEmpty());
  scene.now.host.boot_id = "another";
  scene.sample();
  EXPECT_EQ(scene.activity()[Signal::TxPackets].per_second, std::nullopt);
}

TEST(Trends, RetransmitsCountEachEventOnce) {
  const std::map<std::string, std::pair<Counts, double>> cases{
      {"mlx5",
       {{{"packet_seq_err", 1}, {"local_ack_timeout_err", 2}, {"roce_adp_retrans", 4}, {"rnr_nak_retry_err", 8}}, 15}},
      {"rxe", {{{"completer_retry_err", 5}, {"rcvd_seq_err", 3}, {"rcvd_rnr_err", 8}}, 13}},
      {"ionic", {{{"tx_rdma_retx_pkts", 900}, {"req_rx_pkt_seq_err", 3}, {"tx_rdma_ack_timeout", 1}}, 4}},
      {"efa", {{{"retrans_pkts", 9}, {"retrans_timeout_events", 2}}, 9}}};
  for (const auto& [driver, test] : cases) {
    Scene scene;
    scene.add_device(driver);
    scene.run({test.first});
    EXPECT_EQ(scene.activity().retransmits_per_second, test.second) << driver;
  }
}

TEST(Trends, ABondIsAsPausedAsItsMostPausedMember) {
  Scene scene;
  scene.add_device("mlx5");
  for (const std::uint64_t second : {0, 1}) {
    scene.port().counters = {{CounterGroup::Ethtool, "rx_prio3_pause_duration", second * 100'000, {}, {}, "eth0"},
                             {CounterGroup::Ethtool, "rx_prio3_pause_duration", second * 250'000, {}, {}, "eth1"}};
    scene.sample();
  }
  ASSERT_EQ(scene.activity().pauses.size(), 1U);
  EXPECT_EQ(scene.activity().pauses[0].priority, 3);
  EXPECT_EQ(scene.activity().pauses[0].share, 0.25);
  EXPECT_EQ(scene.activity().pauses[0].trend.total, 350'000U);
}

TEST(Trends, ASpikeStaysAsThePeakForFiveMinutes) {
  Scene scene;
  scene.add_device("rxe");
  scene.hold(7, 900);
  scene.sample();
  scene.hold(7, 10);
  EXPECT_EQ(scene.sample(299s).devices[0].recent_peak[0], 900U);
  EXPECT_EQ(scene.sample(62s).devices[0].recent_peak[0], 10U);
  EXPECT_EQ(scene.last->devices[0].owners[0].peak_qps, 900U);
}

}  // namespace
}  // namespace rdmatop::analysis
