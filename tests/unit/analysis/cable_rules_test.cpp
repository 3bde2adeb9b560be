#include <rapidcheck.h>

#include <cmath>

#include "analysis/links/cable_tracker.hpp"
#include "tests/unit/analysis/scene.hpp"

namespace rdmatop::analysis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

double milliwatts(double dbm) { return std::pow(10, dbm / 10); }

/// A healthy 400 Gb/s optical link, whose cable is read every five minutes.
struct CabledScene : Scene {
  explicit CabledScene(LinkLayer layer = LinkLayer::Ethernet) {
    now.host.name = "node417";
    add_device("mlx5", {{"counters/symbol_error", 0}, {"counters/link_downed", 0}, {"counters/port_rcv_data", 1}});
    port().link_layer = layer;
    const Light light{{1, 1, 1, 1}, {.low_alarm = milliwatts(-10), .high_alarm = milliwatts(5)}};
    cable.module = {.kind = ModuleKind::Transceiver, .serial = "SN1", .celsius = 62, .rx = light, .tx = light};
    cable.counts.histogram = {{1, 1, 0}, {8, 8, 0}};
    for (const CableCount kind : all_of_enum<CableCount>()) cable.counts[kind] = 0;
    read();
  }

  std::vector<std::string> read(double raw_ber = 5e-10) {
    constexpr std::uint64_t kBits = 400'000'000'000 * 300;
    *cable.counts[CableCount::ReceivedBits] += kBits;
    *cable.counts[CableCount::RawErrors] += static_cast<std::uint64_t>(raw_ber * kBits);
    cable.read_at = now.taken_at + 5min;
    port().read_cables = std::make_shared<const std::vector<Cable>>(1, cable);
    sample(5min);
    return findings();
  }

  Cable cable{.link_up = true, .far_end = FarEnd{.name = "leaf12", .port = "7"}};
};

TEST(CableRules, AHealthyLinkWithOldErrorsAndAFewHighBinsRaisesNothing) {
  CabledScene scene(LinkLayer::InfiniBand);
  scene.cable.module->rx.milliwatts = {1, 1, 1, 1, 0, 0, 1e-4, 1e-3};
  for (const double ratio : {5e-10, 5e-9, 9e-8}) {
    scene.cable.counts.histogram[1].codewords += 3;
    *scene.cable.counts[CableCount::EffectiveErrors] += 16;
    EXPECT_THAT(scene.read(ratio), IsEmpty());
    EXPECT_NEAR(*scene.activity().cables.front().raw_ber, ratio, ratio / 1000);
  }
}

TEST(CableRules, WeakLightNamesThePartAndBothEnds) {
  CabledScene scene;
  scene.cable.module->rx.milliwatts[2] = milliwatts(-8.9);
  EXPECT_THAT(scene.read(), IsEmpty());
  scene.cable.module->rx.milliwatts[2] = milliwatts(-9.1);
  EXPECT_THAT(scene.read(), ElementsAre("warning weak_light mlx5_0"));
  EXPECT_THAT(scene.worst().summary, HasSubstr("lane 3"));
  EXPECT_THAT(scene.worst().evidence, Contains("the cable runs from node417 mlx5_0:1 to leaf12 port 7"));
  EXPECT_EQ(scene.worst().causes.front().id, "dirty_fiber");
  EXPECT_FALSE(scene.worst().drain);
  scene.cable.module->kind = ModuleKind::ActiveCable;
  scene.read();
  EXPECT_EQ(scene.worst().causes.front().id, "bad_module");
  scene.cable.link_up = false;
  EXPECT_THAT(scene.read(), IsEmpty());
}

TEST(CableRules, AModuleIsHotByItsOwnLimits) {
  CabledScene scene;
  scene.cable.module->celsius = 78;
  EXPECT_THAT(scene.read(), ElementsAre("warning high_temperature mlx5_0"));
  scene.cable.module->celsius_limits = {.high_warning = 80, .high_alarm = 85};
  EXPECT_THAT(scene.read(), IsEmpty());
  scene.cable.module->celsius = 85;
  EXPECT_THAT(scene.read(), ElementsAre("critical high_temperature mlx5_0"));
}

TEST(CableRules, ARatioThatGrowsIsAWarningAndASteadyOneANote) {
  CabledScene growing, steady;
  growing.read();
  EXPECT_THAT(growing.read(2e-8), IsEmpty());
  EXPECT_THAT(growing.read(2e-7), ElementsAre("warning high_ber mlx5_0"));
  EXPECT_THAT(growing.worst().summary, HasSubstr("from 5.0e-10 to 2.0e-07"));
  EXPECT_FALSE(growing.worst().drain);
  for (int reading = 0; reading < 3; ++reading) EXPECT_THAT(steady.read(3e-6), ElementsAre("info high_ber mlx5_0"));
  EXPECT_THAT(steady.read(2e-5), ElementsAre("warning high_ber mlx5_0"));
}

TEST(CableRules, TheFecTailAndErrorsAfterFecAreWarnings) {
  CabledScene scene(LinkLayer::InfiniBand);
  scene.cable.counts.histogram[1].codewords += 10'000;
  EXPECT_THAT(scene.read(), ElementsAre("warning high_ber mlx5_0"));
  EXPECT_THAT(scene.read(), IsEmpty());
  *scene.cable.counts[CableCount::EffectiveErrors] += 200;
  EXPECT_THAT(scene.read(), ElementsAre("warning high_ber mlx5_0"));
}

TEST(CableRules, TheErrorsOfALinksTrainingAreNotJudged) {
  CabledScene scene(LinkLayer::InfiniBand);
  scene.counter("counters/link_downed").value = 1;
  scene.sample();
  scene.sample(2min);
  *scene.cable.counts[CableCount::FarSymbolErrors] += 5000;
  EXPECT_THAT(scene.read(1e-3), IsEmpty());
  *scene.cable.counts[CableCount::FarSymbolErrors] += 5000;
  EXPECT_THAT(scene.read(), ElementsAre("warning link_errors mlx5_0"));
  EXPECT_TRUE(scene.worst().drain);
}

TEST(CableRules, AFlapThatWasOrderedDrainsNothing) {
  for (const bool commanded : {false, true}) {
    CabledScene scene;
    scene.cable.last_down = {.reason = "some reason", .commanded = commanded};
    scene.read();
    scene.counter("counters/link_downed").value = 1;
    scene.sample();
    EXPECT_THAT(scene.findings(), ElementsAre("warning link_flap mlx5_0"));
    EXPECT_EQ(scene.worst().drain, !commanded);
  }
}

TEST(CableRules, ASwitchMtuMattersWhereRdmaPacketsDoNotFit) {
  CabledScene scene;
  scene.port().netdev = {.name = "eth0", .mtu = 9000};
  const auto with_frame = [&](std::uint64_t bytes) {
    scene.cable.far_end->max_frame_bytes = bytes;
    return scene.read();
  };
  EXPECT_THAT(with_frame(9000), IsEmpty());
  EXPECT_THAT(with_frame(4200), ElementsAre("info mtu_mismatch mlx5_0"));
  EXPECT_THAT(with_frame(4096), ElementsAre("warning mtu_mismatch mlx5_0"));
  scene.cable.far_end->remembered = true;
  EXPECT_THAT(with_frame(1500), IsEmpty());
}

TEST(CableRules, TheWideWaitCounterStandsInForASaturatedOne) {
  constexpr std::uint64_t kWordsAtFullRate = 400'000'000'000 * 300 / 32;
  CabledScene scene(LinkLayer::InfiniBand);
  scene.counter("counters/port_xmit_wait").value = 0xffffffff;
  const auto with_words = [&](std::uint64_t words) {
    *scene.cable.counts[CableCount::SentWords] += words;
    *scene.cable.counts[CableCount::XmitWait] += words;
    return scene.read();
  };
  EXPECT_THAT(with_words(kWordsAtFullRate), IsEmpty());
  EXPECT_THAT(with_words(kWordsAtFullRate / 4), ElementsAre("warning congestion mlx5_0"));
}

TEST(CableRules, SlowSymbolErrorsAreFoundAndRareOnesAreNot) {
  const auto after = [](Duration watch, Duration every, std::uint64_t errors, Duration then_quiet = {}) {
    CabledScene scene;
    for (Duration at = 10s; at <= watch + then_quiet; at += 10s) {
      if (at <= watch && at % every == 0s) *scene.counter("counters/symbol_error").value += errors;
      scene.sample(10s);
    }
    return scene.last->findings.empty() ? "nothing" : scene.worst().drain ? "drain" : "warning";
  };
  EXPECT_STREQ(after(10min, 1min, 1), "warning");
  EXPECT_STREQ(after(1h, 20s, 1), "drain");
  EXPECT_STREQ(after(3h, 20min, 2), "nothing");
  EXPECT_STREQ(after(1min, 1min, 5000, 1min), "nothing");
  EXPECT_STREQ(after(10min, 1min, 1, 16min), "nothing");
}

TEST(CableCounts, ARiseIsExactOrUnknown) {
  EXPECT_TRUE(rc::check([](std::uint64_t before, std::uint64_t now, bool cleared) {
    CableCounts first{.lane_errors = {before}, .histogram = {{1, 1, before}}},
        second{.lane_errors = {now}, .histogram = {{1, 1, now}}};
    first[CableCount::RawErrors] = before;
    second[CableCount::RawErrors] = now;
    first[CableCount::ReceivedBits] = 1000;
    second[CableCount::ReceivedBits] = cleared ? 10 : 2000;
    const CableCounts rise = rise_between(first, second);
    const bool known = now >= before && !cleared;
    RC_ASSERT(rise[CableCount::RawErrors] == (known ? std::optional(now - before) : std::nullopt));
    RC_ASSERT(rise.lane_errors == (known ? std::vector{now - before} : std::vector<std::uint64_t>()));
    RC_ASSERT(rise.histogram.size() == (known ? 1U : 0U));
  }));
}

/// A 400 Gb/s NIC at 32 GT/s x16, behind a switch.
struct PcieScene : Scene {
  PcieScene() {
    PciFunction& pci = add_device("mlx5", {{"counters/port_rcv_data", 1}}).pci.emplace();
    pci = {.address = "nic",
           .gigatransfers = 32,
           .max_gigatransfers = 32,
           .width = 16,
           .max_width = 16,
           .aer = AerCounts{}};
    for (const char* address : {"root", "up", "down"})
      pci.bridges.push_back({address, 32, 32, 16, 16, AerCounts{900, 3, 0}});
  }
  PciFunction& pci() { return *now.devices.front().pci; }
  std::vector<std::string> found() {
    sample();
    return findings();
  }
};

TEST(PcieRules, ALinkIsJudgedAgainstBothItsEnds) {
  PcieScene scene;
  EXPECT_THAT(scene.found(), IsEmpty());
  scene.pci().bridges[0].gigatransfers = scene.pci().bridges[1].gigatransfers = 16;
  EXPECT_THAT(scene.found(), ElementsAre("warning link_degraded mlx5_0"));
  EXPECT_THAT(scene.worst().summary, HasSubstr("between root and up"));
  scene.pci().bridges[0].max_gigatransfers = 16;
  EXPECT_THAT(scene.found(), ElementsAre("info link_degraded mlx5_0"));
  EXPECT_EQ(scene.worst().causes.front().id, "slower_slot");
  scene.port().rate_bits_per_second = 200'000'000'000;
  scene.analyzer = Analyzer({.hysteresis = false});
  EXPECT_THAT(scene.found(), IsEmpty());
}

TEST(PcieRules, AHypervisorsBridgesAreNotJudged) {
  PcieScene scene;
  scene.pci().bridges = {{"root", 2.5, 16, 1, 32}, {"up", 2.5, 8, 1, 4}, {"down", 2.5, 2.5, 1, 1}};
  EXPECT_THAT(scene.found(), IsEmpty());
  scene.pci().width = 8;
  EXPECT_THAT(scene.found(), ElementsAre("warning link_degraded mlx5_0"));
  scene.pci().gigatransfers.reset();
  scene.pci().virtual_function = true;
  EXPECT_THAT(scene.found(), IsEmpty());
}

TEST(PcieRules, OnlyAerCountsThatRiseAreFindings) {
  PcieScene scene;
  EXPECT_THAT(scene.found(), IsEmpty());
  scene.pci().bridges[0].aer = {902, 4, 0};
  EXPECT_THAT(scene.found(), ElementsAre("info pcie_errors mlx5_0"));
  scene.pci().bridges[0].aer->corrected += 100;
  EXPECT_THAT(scene.found(), ElementsAre("warning pcie_errors mlx5_0"));
  EXPECT_THAT(scene.worst().evidence, Contains(HasSubstr("between root and up")));
  EXPECT_FALSE(scene.worst().drain);
  scene.pci().aer->fatal = 1;
  EXPECT_THAT(scene.found(), ElementsAre("critical pcie_errors mlx5_0"));
  EXPECT_TRUE(scene.worst().drain);
}

}  // namespace
}  // namespace rdmatop::analysis
