#include "collector/resources/firmware_qps.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace rdmatop::collector {
namespace {

/// A firmware's commands, as debugfs counts them.
class CountedFirmware {
 public:
  CountedFirmware() = default;
  CountedFirmware(const CountedFirmware&) = delete;
  ~CountedFirmware() { std::filesystem::remove_all(folder_); }

  bool create() {
    ++answered_;
    const bool room = live() <= limit;
    refused_ += room ? 0 : 1;
    return room;
  }
  void destroy(std::uint64_t count) { destroyed_ += count; }
  std::uint64_t live() const { return answered_ - refused_ - destroyed_; }

  const FirmwareHealth& sample(std::uint64_t devx = 0, std::uint64_t contexts = 1) {
    publish();
    reader_.read(folder_, [&] {
      ++trials;
      if (create()) destroy(1);
      publish();
    });
    Resources totals;
    totals[ResourceKind::Qp].used = live() - devx;
    totals[ResourceKind::Context].used = contexts;
    reader_.add_counts(totals);
    return reader_.health();
  }

  std::uint64_t limit = 100'000;
  int trials = 0;

 private:
  void publish() const {
    for (const auto& [name, value] : {std::pair("CREATE_QP/n", answered_),
                                      {"CREATE_QP/failed", refused_},
                                      {"CREATE_QP/last_failed_mbox_status", refused_ > 0 ? 8 : 0},
                                      {"DESTROY_QP/n", destroyed_}}) {
      const std::filesystem::path file = folder_ + "/commands/" + name;
      std::filesystem::create_directories(file.parent_path());
      std::ofstream(file) << value << '\n';
    }
  }

  std::string folder_ = testing::TempDir() + "debugfs" + std::to_string(::getpid());
  std::uint64_t answered_ = 0, refused_ = 0, destroyed_ = 0;
  FirmwareQps reader_;
};

TEST(FirmwareQps, OneTrialFindsAFullDeviceWhoseLimitIsThenRemembered) {
  CountedFirmware firmware;
  firmware.limit = 300;
  EXPECT_FALSE(firmware.sample().full);
  EXPECT_EQ(firmware.trials, 0);
  while (firmware.create()) continue;
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(firmware.sample().full);
  EXPECT_EQ(firmware.trials, 1);
  EXPECT_EQ(firmware.sample().create_qp_failures, 1U) << "the trial is not the job's failure";
  firmware.destroy(250);
  EXPECT_FALSE(firmware.sample().full);
  EXPECT_EQ(firmware.sample().refused_at_qps, 300U);
  firmware.limit = 400;
  while (firmware.live() < 301) firmware.create();
  EXPECT_EQ(firmware.sample().refused_at_qps, std::nullopt);
}

TEST(FirmwareQps, AnOldRefusalThatNoLongerHoldsSetsNoLimit) {
  CountedFirmware firmware;
  firmware.limit = 300;
  while (firmware.create()) continue;
  firmware.destroy(290);
  EXPECT_FALSE(firmware.sample().full);
  EXPECT_EQ(firmware.sample().refused_at_qps, std::nullopt);
  EXPECT_EQ(firmware.trials, 1);
}

RC_GTEST_PROP(FirmwareQps, DevxQpsAreThoseUnlistedBeyondWhatAnIdleDeviceHad, ()) {
  const auto miscounted = *rc::gen::inRange<std::uint64_t>(0, 500), devx = *rc::gen::inRange<std::uint64_t>(16, 500);
  CountedFirmware firmware;
  while (firmware.live() < miscounted + 2) firmware.create();
  RC_ASSERT(firmware.sample(miscounted, 0).devx_qps == 0U);
  while (firmware.live() < miscounted + devx + 40) firmware.create();
  RC_ASSERT(firmware.sample(miscounted + devx).devx_qps == devx);
}

}  // namespace
}  // namespace rdmatop::collector
