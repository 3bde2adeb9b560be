#include "catalog/kernel_messages.hpp"
#include "tests/unit/analysis/scene.hpp"

namespace rdmatop::analysis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct AdapterRules : testing::Test {
  AdapterRules() {
    scene.add_device("mlx5").pci = PciFunction{.address = "0000:1a:00.0"};
    scene.now.host.kernel_events.emplace();
    for (const char* name : {"fw", "fw_fatal"}) scene.now.host.health.push_back({"0000:1a:00.0", "mlx5_0", name});
  }

  void log(const std::string& line, Duration ago = 0s) {
    const KernelMessage* message = find_kernel_message(line);
    ASSERT_NE(message, nullptr) << line;
    scene.now.host.kernel_events->push_back({scene.now.wall_time - ago, message->kind, "mlx5_0", line});
  }
  std::vector<std::string> after(Duration time = 1s) {
    scene.sample(time);
    return scene.findings();
  }
  HealthReporter& fw() { return scene.now.host.health[0]; }
  HealthReporter& fw_fatal() { return scene.now.host.health[1]; }

  Scene scene;
};

TEST_F(AdapterRules, EachLineOfTheKernelLogIsItsFindingForAnHour) {
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"poll_health:785:(pid 0): Fatal error 5 detected", "critical firmware_fault", true},
      {"device's health compromised - reached miss count", "critical firmware_fault", true},
      {"Health issue observed, firmware internal error, severity(3) ERROR:", "warning firmware_fault", false},
      {"ACCESS_REG(0x805) timeout. Will cause a leak of a command resource", "warning firmware_fault", false},
      {"High temperature on sensors with bit set 0 1", "warning high_temperature", false},
      {"Health issue observed, High temperature, severity(2) CRITICAL:", "warning high_temperature", false},
      {"Port module event[error]: module 0, Cable error, High Temperature", "warning cable_error", false},
      {"PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer", "critical pcie_errors", true},
      {"PCIe Bus Error: severity=Uncorrected (Non-Fatal), type=Transaction Layer", "warning pcie_errors", false},
      {"PCIe Bus Error: severity=Corrected, type=Physical Layer", "info pcie_errors", false},
      {"Detected insufficient power on the PCIe slot (27W).", "info pcie_errors", false}};
  for (const auto& [line, expected, drain] : cases) {
    log(line);
    ASSERT_THAT(after(59min), ElementsAre(expected + " mlx5_0")) << line;
    EXPECT_EQ(scene.worst().drain, drain) << line;
    EXPECT_THAT(after(2min), IsEmpty()) << line;
  }
}

TEST_F(AdapterRules, WhatAHealthyHostLogsRaisesNothing) {
  for (const char* line : {"Port module event: module 0, Cable plugged", "Port module event: module 1, Cable unplugged",
                           "eth0: Link up", "126.016 Gb/s available PCIe bandwidth, limited by 8.0 GT/s PCIe x16 link",
                           "QUERY_VPORT_COUNTER(0x770) op_mod(0x0) failed, status bad parameter(0x3)"})
    log(line);
  EXPECT_THAT(after(), IsEmpty());
}

TEST_F(AdapterRules, ANewCableEndsACableError) {
  log("module 0, Cable error, Bad or shorted cable/module", 9min);
  log("module 0, Cable plugged", 5min);
  EXPECT_THAT(after(), IsEmpty());
}

TEST_F(AdapterRules, AnErrorOfUnknownTimeNeverDrainsAndDoesNotStand) {
  scene.now.host.kernel_events.reset();
  fw_fatal().errors = fw_fatal().recoveries = 1;
  EXPECT_THAT(after(), ElementsAre("warning firmware_fault mlx5_0"));
  EXPECT_THAT(after(61min), IsEmpty());
  fw_fatal().errors = fw_fatal().recoveries = 2;
  EXPECT_THAT(after(), ElementsAre("critical firmware_fault mlx5_0"));
}

TEST_F(AdapterRules, AnErrorThatTheLogOrADumpShowsToBeOldIsNoFinding) {
  log("Fatal error 1 detected", 30h);
  fw_fatal().errors = fw_fatal().recoveries = fw().errors = 1;
  fw().dumped_at = scene.now.wall_time - 30h;
  EXPECT_THAT(after(), IsEmpty());
}

TEST_F(AdapterRules, ANicThatDoesNotRecoverIsOneCriticalFindingForAsLongAsThatLasts) {
  after();
  fw_fatal().errors = 1;
  fw_fatal().in_error = true;
  scene.now.devices.clear();
  after();
  EXPECT_THAT(after(), ElementsAre("critical firmware_fault mlx5_0"));
  EXPECT_THAT(after(48h), ElementsAre("critical firmware_fault mlx5_0"));
  EXPECT_THAT(scene.worst().summary, HasSubstr("has not recovered"));
}

}  // namespace
}  // namespace rdmatop::analysis
