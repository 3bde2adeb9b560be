#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>

#include "collector/links/ethtool_link.hpp"
#include "collector/links/lldp.hpp"
#include "collector/links/module_memory.hpp"
#include "collector/links/topology.hpp"
#include "collector/sysfs/values.hpp"

namespace rdmatop::collector {
namespace {

/// A module's memory, which notes every byte that is read.
struct Eeprom {
  explicit Eeprom(unsigned identifier) { pages[0].at(0) = static_cast<char>(identifier); }

  void put_word(unsigned page, unsigned offset, unsigned value) {
    pages[page].at(offset) = static_cast<char>(value >> 8);
    pages[page].at(offset + 1) = static_cast<char>(value);
  }
  Result<Module> decode() {
    return decode_module([&](unsigned page, unsigned offset, unsigned length) -> Result<std::string> {
      kernel_would_refuse |= length == 0 || offset / 128 != (offset + length - 1) / 128 || (page > 0 && offset < 128);
      if (failing.contains(page)) return Error{"no answer"};
      for (unsigned at = offset; at < offset + length; ++at) read.emplace(page, at);
      return std::string(&pages[page].at(offset), length);
    });
  }
  bool has_read(unsigned page, unsigned first, unsigned last) const {
    return read.lower_bound({page, first}) != read.upper_bound({page, last});
  }

  std::map<unsigned, std::array<char, 256>> pages;
  std::set<unsigned> failing;
  std::set<std::pair<unsigned, unsigned>> read;
  bool kernel_would_refuse = false;
};

TEST(ModuleMemory, WhateverAModuleHoldsItsFlagsAreNotRead) {
  EXPECT_TRUE(rc::check([] {
    const unsigned identifier = *rc::gen::element(0x0cU, 0x0dU, 0x11U, 0x18U, 0x19U, 0x1eU);
    Eeprom eeprom(identifier);
    for (const unsigned page : {0U, 1U, 2U, 3U, 0x11U})
      eeprom.pages[page] = *rc::gen::arbitrary<std::array<char, 256>>();
    eeprom.pages[0][0] = static_cast<char>(identifier);
    const Module module = *eeprom.decode();
    RC_ASSERT_FALSE(eeprom.kernel_would_refuse);
    const bool read_flags =
        identifier < 0x18 ? eeprom.has_read(0, 3, 21) : eeprom.has_read(0, 4, 13) || eeprom.has_read(0x11, 134, 153);
    RC_ASSERT_FALSE(read_flags);
    for (const ModuleLimits& limits : {module.celsius_limits, module.rx.limits, module.tx.limits}) {
      if (limits.low_alarm) RC_ASSERT(*limits.low_alarm < *limits.high_alarm);
      if (limits.low_warning) RC_ASSERT(*limits.low_alarm <= *limits.low_warning);
    }
  }));
}

TEST(ModuleMemory, EachLaneAndTheTemperatureComeBack) {
  EXPECT_TRUE(rc::check([](bool cmis, std::int16_t temperature, const std::array<std::uint16_t, 4>& rx) {
    RC_PRE(temperature != 0 && rx[0] != 0);
    Eeprom eeprom(cmis ? 0x1e : 0x11);
    eeprom.put_word(0, cmis ? 14 : 22, static_cast<std::uint16_t>(temperature));
    for (unsigned lane = 0; lane < 4; ++lane)
      eeprom.put_word(cmis ? 0x11 : 0, (cmis ? 186 : 34) + 2 * lane, rx.at(lane));
    const Module module = *eeprom.decode();
    RC_ASSERT(*module.celsius * 256 == temperature);
    for (unsigned lane = 0; lane < 4; ++lane)
      RC_ASSERT(std::lround(module.rx.milliwatts.at(lane) * 10000) == rx.at(lane));
    RC_ASSERT(module.tx.milliwatts.empty());
  }));
}

TEST(ModuleMemory, CopperHasNoLightAndNoFurtherPages) {
  Eeprom cmis(0x19), sff(0x11);
  cmis.pages[0][2] = static_cast<char>(0x80);
  sff.pages[0][2] = 4;
  sff.pages[0][147] = static_cast<char>(0xa0);
  for (Eeprom* eeprom : {&cmis, &sff}) {
    eeprom->put_word(0, 34, 5000);
    const Module module = *eeprom->decode();
    EXPECT_EQ(module.kind, ModuleKind::Copper);
    EXPECT_TRUE(module.rx.milliwatts.empty() && !module.celsius);
    EXPECT_EQ(eeprom->read.rbegin()->first, 0U);
  }
}

TEST(ModuleMemory, APageThatFailsCostsOnlyItself) {
  Eeprom eeprom(0x19);
  eeprom.put_word(0x11, 186, 5000);
  eeprom.failing = {2};
  EXPECT_EQ(eeprom.decode()->rx.milliwatts.at(0), 0.5);
  EXPECT_FALSE(eeprom.decode()->rx.limits.low_alarm);
  eeprom.failing = {0};
  EXPECT_EQ(eeprom.decode().error().message, "no answer");
  EXPECT_THAT(Eeprom(0x7f).decode().error().message, testing::HasSubstr("0x7f"));
}

std::string lldp_entry(std::string_view name, std::string_view port, bool bridge, std::string_view via = "LLDP") {
  return fmt::format(R"({{"name":"eth0","via":"{}","chassis":[{{"name":[{{"value":"{}"}}],)"
                     R"("capability":[{{"type":"Bridge","enabled":{}}}]}}],"port":[{{{}}}]}})",
                     via, name, bridge, port);
}

std::string lldp_label(const std::string& entries) {
  const auto end = parse_lldp_neighbours(R"({"lldp":[{"interface":[)" + entries + "]}]}")->at("eth0");
  return end ? end->label() : "several";
}

TEST(Lldp, APortIsCalledWhatItsSwitchCallsIt) {
  const auto label = [](std::string_view type, std::string_view id) {
    return lldp_label(lldp_entry(
        "leaf", fmt::format(R"("id":[{{"type":"{}","value":"{}"}}],"descr":[{{"value":"et-0/0/1"}}])", type, id),
        true));
  };
  EXPECT_EQ(label("ifname", "swp7"), "leaf port swp7");
  EXPECT_EQ(label("local", "Eth1/7"), "leaf port Eth1/7");
  EXPECT_EQ(label("local", "523"), "leaf port et-0/0/1");
  EXPECT_EQ(label("mac", "02:00:00:00:00:07"), "leaf port et-0/0/1");
}

TEST(Lldp, OnlyASoleSwitchIsNamed) {
  constexpr std::string_view kPort = R"("id":[{"type":"ifname","value":"7"}])";
  const std::string leaf = lldp_entry("leaf", kPort, true);
  EXPECT_EQ(lldp_label(lldp_entry("our NIC's firmware", kPort, false) + "," + leaf), "leaf port 7");
  EXPECT_EQ(lldp_label(leaf + "," + lldp_entry("leaf(serial)", kPort, true, "CDPv2")), "leaf port 7");
  EXPECT_EQ(lldp_label(leaf + "," + lldp_entry("other", kPort, true)), "several");
  EXPECT_TRUE(parse_lldp_neighbours(R"({"lldp":[{}]})")->empty());
  EXPECT_FALSE(parse_lldp_neighbours("LLDP neighbors:"));
}

TEST(Topology, AnyDescriptionAndAnyWrapperGiveTheSamePort) {
  EXPECT_TRUE(rc::check([](std::uint64_t guid, std::uint8_t port) {
    const auto name = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("MF0;ab-1:/' ()")));
    const std::string line = fmt::format(
        "CA    17  1 {:#018x} 4x NDR - SW     2 {:2} 0x0000000000200000 ( 'a mlx5_0' - '{}' )", guid, port, name);
    const std::string text =
        fmt::format("ibwarn: [7] mad_rpc: failed\n{}{}{}", *rc::gen::element<std::string>("", "head: ", "\x1b[0m"),
                    line, *rc::gen::element<std::string>("", "\n", "\r\n"));
    const FarEnd end = parse_topology(text)->at(guid);
    RC_ASSERT(end.name == name);
    RC_ASSERT(end.port == std::to_string(port));
  }));
  EXPECT_THAT(parse_topology("Switch 40 \"S-0000000000200000\"\n").error().hint, testing::HasSubstr("with the -p"));
}

TEST(FecStatistics, AreATotalThenLanesAndBins) {
  NetlinkRequest reply("", 0, 0);
  const std::array<std::uint64_t, 3> bits{30, 10, 20};
  reply.nested(5, [&] {
    reply.nested(3, [] {});
    reply.nested(4, [&] { reply.header({reinterpret_cast<const char*>(bits.data()), sizeof bits}); });
    reply.nested(5, [&] { reply.u32(2, 8).u32(3, 9).u32(4, 3); });
  });
  CableCounts counts;
  add_fec_statistics(reply.bytes().substr(16), counts);
  EXPECT_EQ(counts[CableCount::RawErrors], 30U);
  EXPECT_EQ(counts[CableCount::UncorrectableBlocks], std::nullopt);
  EXPECT_THAT(counts.lane_errors, testing::ElementsAre(10, 20));
  EXPECT_THAT(counts.histogram, testing::ElementsAre(testing::FieldsAre(8, 9, 3)));
}

TEST(Aer, AdvisoryErrorsAreNotTheLinks) {
  EXPECT_THAT(parse_aer("RxErr 2\nBadTLP 1\nNonFatalErr 40\nTOTAL_ERR_COR 43", "UnsupReq 1\nTOTAL_ERR_NONFATAL 1",
                        "TOTAL_ERR_FATAL"),
              testing::FieldsAre(3, 1, 0));
}

}  // namespace
}  // namespace rdmatop::collector
