#include "probes/links/link_registers.hpp"

#include <gmock/gmock.h>

#include <cerrno>

namespace rdmatop::probes {
namespace {

const std::set<CablePart> kEveryPart{CablePart::Module, CablePart::BitErrors, CablePart::Histogram,
                                     CablePart::LastDown};

TEST(LinkRegisters, OldFirmwareGivesWholeDbm) {
  Cable cable;
  const auto read = [](const RawRegister& wanted) -> Result<std::vector<std::uint32_t>> {
    std::vector<std::uint32_t> words(wanted.bytes / 4);
    const auto page = [&](unsigned offset) -> std::uint32_t& { return words.at((8 + offset) / 4); };
    page(0x4) = 0x20000000;
    page(0x50) = 0x0000fff6;  // 0 and -10.
    page(0x88) = 0x0005fff5;
    return words;
  };
  read_link_registers(read, {CablePart::Module}, cable);
  EXPECT_THAT(cable.module->rx.milliwatts, testing::ElementsAre(1, testing::DoubleEq(0.1), 1, 1));
  EXPECT_TRUE(cable.module->tx.milliwatts.empty());
}

TEST(LinkRegisters, ARefusedPageCostsOnlyItsPart) {
  Cable cable{.link_up = true};
  const auto read = [](const RawRegister& wanted) -> Result<std::vector<std::uint32_t>> {
    if (wanted.indexes.ends_with("0x4.0:8=6")) return Error{"bad parameter", "", EINVAL};
    return std::vector<std::uint32_t>(wanted.bytes / 4, 0x10010001);
  };
  read_link_registers(read, kEveryPart, cable);
  EXPECT_THAT(cable.missing, testing::ElementsAre(testing::Key("last_down")));
}

TEST(LinkRegisters, AToolThatHangsIsRunOnce) {
  Cable cable{.link_up = true};
  int runs = 0;
  const auto read = [&](const RawRegister&) -> Result<std::vector<std::uint32_t>> {
    ++runs;
    return Error{"timed out", "", ETIMEDOUT};
  };
  read_link_registers(read, kEveryPart, cable);
  EXPECT_EQ(runs, 1);
  EXPECT_THAT(cable.missing, testing::AllOf(testing::SizeIs(4), testing::Each(testing::Pair(testing::_, "timed out"))));
}

}  // namespace
}  // namespace rdmatop::probes
