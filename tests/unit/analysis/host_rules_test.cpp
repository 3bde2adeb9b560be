#include "analysis/doctor_report.hpp"
#include "analysis/rules/rules.hpp"
#include "tests/unit/analysis/scene.hpp"

namespace rdmatop::analysis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// One process's QPs, a sample for each.
std::vector<std::string> after_holding(Scene& scene, const std::vector<std::uint64_t>& counts, Duration each = 1s) {
  for (const std::uint64_t count : counts) {
    scene.hold(7, count);
    scene.sample(each);
  }
  return scene.findings();
}

TEST(Growth, OnlyGrowthThatGoesOnThroughTheWindowIsNoted) {
  const auto judged = [](const std::vector<std::uint64_t>& counts) {
    Scene scene({.window = 5s, .hysteresis = false});
    scene.add_device("rxe");
    return after_holding(scene, counts);
  };
  EXPECT_THAT(judged({10, 30, 50, 70, 90, 110}), ElementsAre("info qp_growth rxe_0"));
  EXPECT_THAT(judged({10, 3000, 3000, 3000, 3000, 3000}), IsEmpty());
  EXPECT_THAT(judged({10, 1000, 2000, 3000, 4000, 4000}), IsEmpty());
  EXPECT_THAT(judged({10, 10, 10, 10, 2000, 4000}), IsEmpty());
  EXPECT_THAT(judged({100, 101, 100, 102, 101, 103}), IsEmpty());
  EXPECT_THAT(judged({10, 500, 1000}), IsEmpty());
}

TEST(Growth, AJobThatConnectsIsANoteUntilItHasLastedOrIsHalfWayToTheLimit) {
  const auto after = [](std::uint64_t seconds, std::uint64_t each_second) {
    Scene scene;
    scene.add_device("mlx5");
    for (std::uint64_t second = 0; second <= seconds; ++second) after_holding(scene, {second * each_second});
    return scene.findings();
  };
  EXPECT_THAT(after(40, 1000), ElementsAre("info qp_growth mlx5_0"));
  EXPECT_THAT(after(60, 1000), ElementsAre("critical qp_growth mlx5_0"));
  EXPECT_THAT(after(200, 20), ElementsAre("info qp_growth mlx5_0"));
  EXPECT_THAT(after(260, 20), ElementsAre("warning qp_growth mlx5_0"));
}

TEST(Growth, ASlowLeakShowsOverMinutes) {
  Scene scene;
  scene.add_device("rxe").resources[ResourceKind::Qp].limit = 1000;
  std::vector<std::uint64_t> counts;
  counts.reserve(600);
  for (std::uint64_t second = 0; second < 600; ++second) counts.push_back(second / 20);
  EXPECT_THAT(after_holding(scene, counts), ElementsAre("warning qp_growth rxe_0"));
  EXPECT_THAT(after_holding(scene, std::vector(300, counts.back())), IsEmpty());
}

TEST(Growth, TimeLeftIsToTheLimitThatComesFirst) {
  Scene scene({.window = 5s, .hysteresis = false});
  scene.add_device("rxe");
  for (std::uint64_t qps = 500; qps <= 600; qps += 20) {
    scene.hold(7, qps).cgroup_limits = {{.path = "/job", .objects = qps, .max_objects = 1000}};
    scene.sample();
  }
  EXPECT_THAT(scene.findings(), ElementsAre("critical qp_growth rxe_0"));
  EXPECT_THAT(scene.worst().summary, HasSubstr("hca_object of cgroup /job"));
  EXPECT_EQ(scene.last->devices[0].limits.front().time_left, 20s);
}

TEST(Growth, MappingsAreCarriedForwardBetweenTheirRareCounts) {
  Scene scene({.window = 5s, .hysteresis = false});
  scene.add_device("rxe");
  scene.hold(7, 0).process.mappings = 530;
  after_holding(scene, {0, 100, 200, 300, 400, 500});
  EXPECT_THAT(scene.worst().summary, HasSubstr("reaches vm.max_map_count in 5 min 20 s"));
}

TEST(Growth, ProcessesThatPileUpGrowTheTotal) {
  Scene scene({.window = 5s, .hysteresis = false});
  scene.add_device("rxe");
  for (int pid = 1; pid <= 6; ++pid) {
    scene.hold(pid, 20);
    scene.sample();
  }
  EXPECT_THAT(scene.findings(), ElementsAre("info qp_growth rxe_0"));
  EXPECT_EQ(scene.worst().pid, std::nullopt);
}

TEST(Limits, TheDevicesLimitCanBeOverriddenAndIsDoubtedOnMlx5) {
  Scene overridden({.hysteresis = false, .max_qp = 1000});
  overridden.add_device("rxe");
  EXPECT_THAT(after_holding(overridden, {799}), IsEmpty());
  EXPECT_THAT(after_holding(overridden, {950}), ElementsAre("critical qp_exhaustion rxe_0"));
  EXPECT_EQ(overridden.worst().pid, 7);

  Scene boastful;
  boastful.add_device("mlx5").resources[ResourceKind::Qp].limit = 262'144;
  EXPECT_THAT(after_holding(boastful, {120'000}), ElementsAre("warning qp_exhaustion mlx5_0"));
}

TEST(Limits, OnlyAFreshFirmwareRefusalForLackOfRoomIsExhaustion) {
  Scene scene;
  FirmwareHealth& firmware = scene.add_device("mlx5").firmware;
  firmware = {.create_qp_failures = 5, .last_create_qp_status = 0x8};
  EXPECT_THAT(after_holding(scene, {10, 10}), IsEmpty());
  firmware = {.create_qp_failures = 6, .last_create_qp_status = 0x3};
  EXPECT_THAT(after_holding(scene, {10}), IsEmpty());
  firmware = {.create_qp_failures = 7, .last_create_qp_status = 0x8};
  EXPECT_THAT(after_holding(scene, {10}), ElementsAre("critical qp_exhaustion mlx5_0"));
}

TEST(Limits, TheCountAtARefusalIsTheLimitAndDevxQpsCountTowardsIt) {
  Scene scene;
  scene.add_device("mlx5").firmware = {.devx_qps = 700, .refused_at_qps = 1000};
  EXPECT_THAT(after_holding(scene, {50}), IsEmpty());
  EXPECT_THAT(after_holding(scene, {100}), ElementsAre("warning qp_exhaustion mlx5_0"));
  EXPECT_EQ(scene.worst().pid, std::nullopt);
}

TEST(Limits, AnAncestorCgroupIsReportedOnceUnderItsLargestOwner) {
  Scene scene;
  scene.add_device("rxe");
  const CgroupLimit parent{.path = "/slurm", .objects = 500, .max_objects = 500};
  scene.hold(7, 400).cgroup_limits = {{.path = "/slurm/a", .objects = 403}, parent};
  scene.hold(8, 94).cgroup_limits = {parent};
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("critical cgroup_limit rxe_0"));
  EXPECT_EQ(scene.worst().pid, 7);
  EXPECT_THAT(scene.worst().next[0], HasSubstr("/sys/fs/cgroup/slurm/rdma.max"));
}

TEST(Limits, MemlockCountsWhenTheNextRegionWouldNotFitAndNotForTheExempt) {
  Scene scene;
  scene.add_device("rxe");
  scene.add_device("rxe");
  Owner& owner = scene.hold(7, 1);
  owner.process.memlock_limit_bytes = 4 << 20;
  owner.process.pinned_bytes = (3 << 20) + 12288;
  EXPECT_THAT(after_holding(scene, {1}), IsEmpty());
  owner.mrs = 3;
  owner.mr_bytes = 3 << 20;
  scene.now.devices[1].owners = {owner};
  EXPECT_THAT(after_holding(scene, {1}), ElementsAre("warning memlock_limit rxe_0"));
  owner.process.memlock_exempt = scene.now.devices[1].owners[0].process.memlock_exempt = true;
  EXPECT_THAT(after_holding(scene, {1}), IsEmpty());
}

TEST(QpErrors, AProcesssFailedQpsAreNamedAndTheKernelsAreNot) {
  Scene scene;
  scene.add_device("rxe").qp_table = [] {
    const std::vector<Qp> qps{{.qpn = 1, .state = QpState::Error, .kernel_module = "ib_ipoib"},
                              {.qpn = 17, .state = QpState::Error, .pid = 7},
                              {.qpn = 18, .state = QpState::Rts, .pid = 7}};
    return std::make_shared<QpTable>(QpTable{.qps = qps, .counts = count_by_type_and_state(qps), .complete = true});
  }();
  EXPECT_THAT(after_holding(scene, {2}), ElementsAre("warning qp_error_state rxe_0"));
  EXPECT_THAT(scene.worst().evidence, ElementsAre("QPN 17"));
}

TEST(HostRules, ADeviceIsMissingFromItsSecondAbsenceUntilItReturnsUnderAnyName) {
  Scene scene;
  scene.add_device("mlx5");
  scene.add_device("mlx5").pci = PciFunction{.address = "0000:1a:00.0"};
  scene.sample();
  Device gone = scene.now.devices.back();
  scene.now.devices.pop_back();
  EXPECT_THAT(scene.sample().findings, IsEmpty());
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("critical device_missing mlx5_1"));
  gone.name = "rail1";
  scene.now.devices.push_back(gone);
  EXPECT_THAT(scene.sample().findings, IsEmpty());
}

TEST(HostRules, AVfThatDisappearsIsAFaultOnlyWhereItIsAVirtualMachinesNic) {
  const auto after_losing = [](const std::string& parent, const std::string& master) {
    Scene scene;
    scene.add_device("mlx5").pci = PciFunction{.parent_address = parent, .virtual_function = true};
    scene.port().netdev = Netdev{.name = "eth1", .master = master};
    scene.sample();
    scene.now.devices.clear();
    scene.sample();
    scene.sample();
    return scene.findings();
  };
  EXPECT_THAT(after_losing("0000:1a:00.0", ""), ElementsAre("info device_missing mlx5_0"));
  EXPECT_THAT(after_losing("", "eth0"), ElementsAre("info device_missing mlx5_0"));
  EXPECT_THAT(after_losing("", ""), ElementsAre("critical device_missing mlx5_0"));
}

TEST(HostRules, WhatIsRememberedOfVanishedDevicesIsBounded) {
  Scene scene;
  scene.add_device("rxe");
  for (int i = 0; i < 200; ++i) {
    scene.now.devices[0].name = "vf" + std::to_string(i);
    scene.sample();
  }
  EXPECT_EQ(scene.last->vanished.size(), 63U);
  EXPECT_THAT(scene.sample(3601s).vanished, IsEmpty());
}

TEST(HostRules, OnlyABlindSpotThatAnOrdinaryUserDoesNotHaveIsAWarning) {
  Scene scene;
  scene.add_device("rxe");
  scene.now.host.blindspots = {{BlindspotKind::ProcessDetails, "other users' processes are hidden", "run as root"}};
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("info limited_visibility"));
  scene.now.host.blindspots.push_back({BlindspotKind::PidNamespace, "in a PID namespace", "use hostPID"});
  scene.now.devices[0].stale = true;
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning limited_visibility")) << "it has only just appeared";
  scene.now.readers = {{.reader = "ports", .device = "rxe_0", .ok = false}};
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning limited_visibility", "warning limited_visibility rxe_0"));
}

TEST(HostRules, GpuChecksWarnOnlyWhereThereIsAGpu) {
  Scene scene;
  scene.add_device("mlx5").pci = PciFunction{.acs_bridges = std::vector<std::string>{"0000:17:00.0"}};
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("info acs_enabled mlx5_0"));
  scene.now.host.gpus = {.nvidia = 8, .dma_buf = false};
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning acs_enabled mlx5_0", "warning gpudirect_missing"));
  scene.now.host.gpus.dma_buf = true;
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning acs_enabled mlx5_0"));
}

TEST(Rules, EachFindingHasARule) {
  for (const FindingId id : all_of_enum<FindingId>())
    EXPECT_GE(std::ranges::count(all_rules(), id, &Rule::id), 1) << name_of(id);
}

TEST(HostRules, TextFromOutsideStaysText) {
  Scene scene({.hysteresis = false, .max_qp = 10});
  scene.add_device("rxe").name = "a;b";
  scene.hold(7, 10).process.command = "\x1b[2J";
  scene.sample();
  EXPECT_THAT(scene.worst().evidence, Contains(HasSubstr("\\x1b[2J (pid 7)")));
  EXPECT_THAT(scene.worst().next[0], HasSubstr("--device 'a;b'"));
}

TEST(Thresholds, AMistypedNameOrAnImpossibleValueIsAnError) {
  Thresholds thresholds;
  EXPECT_TRUE(set_threshold(thresholds, "loss_ratio=1e-3"));
  EXPECT_EQ(thresholds.loss_ratio, 1e-3);
  EXPECT_EQ(set_threshold(thresholds, "los_ratio=1").error().hint, "did you mean loss_ratio?");
  for (const char* bad : {"loss_ratio", "loss_ratio=", "loss_ratio=-1", "loss_ratio=nan", "ceiling_warning=80"}) {
    EXPECT_FALSE(set_threshold(thresholds, bad)) << bad;
  }
}

struct LookingBack : testing::Test {
  LookingBack() {
    scene.add_device("rxe", {{"retry_exceeded_err", 0}}).resources[ResourceKind::Qp].limit = 1000;
    scene.observer = [this](const AssessmentPtr& assessment) { past.add(assessment); };
  }
  Scene scene{{.window = 5s, .hysteresis = false}};
  LookBack past;
};

TEST_F(LookingBack, ADepartedProcessLeavesItsPeakItsLimitsAndItsFinding) {
  scene.hold(7, 0).process.job = Job{JobKind::Slurm, "4711"};
  after_holding(scene, {10, 990, 400});
  scene.hold(7, 0);
  scene.now.devices[0].owners.clear();
  scene.sample();

  const Review review = past.review();
  const OwnerPeak& peak = review.owners.at(0);
  EXPECT_TRUE(peak.departed);
  EXPECT_EQ(peak.owner.qps, 990U);
  EXPECT_EQ(peak.owner.process.job->id, "4711");
  EXPECT_EQ(peak.limits.at(0).max, 1000U);
  EXPECT_EQ(peak.at, review.from + 1s);
  EXPECT_EQ(review.episodes.at(0).finding.id, FindingId::QpExhaustion);
  EXPECT_TRUE(review.episodes.at(0).cleared);
  EXPECT_TRUE(make_doctor_report(review, false, {}).failed);
  EXPECT_FALSE(make_doctor_report(review, true, {FindingId::LinkDown}).failed);
}

TEST_F(LookingBack, AFaultThatCameTwiceIsOneEpisodeWithItsTimesAndItsCount) {
  for (int second = 0; second < 40; ++second) {
    if (second == 3 || second == 20) ++*scene.counter("retry_exceeded_err").value;
    scene.sample();
  }
  const Review review = past.review();
  ASSERT_EQ(review.episodes.size(), 1U);
  EXPECT_EQ(review.episodes[0].times_raised, 2U);
  EXPECT_EQ(review.episodes[0].finding.since, review.from + 3s);
  EXPECT_EQ(review.increases.at(0).increase, 2U);
  EXPECT_EQ(review.increases.at(0).last, review.from + 20s);
  EXPECT_THAT(as_of_now(review).episodes, IsEmpty());
}

TEST_F(LookingBack, GrowthThatLevelledOffWasAStartUp) {
  EXPECT_THAT(after_holding(scene, {100, 200, 300, 400, 500, 600}), ElementsAre("critical qp_growth rxe_0"));
  after_holding(scene, {600, 600, 600});
  EXPECT_EQ(past.review().episodes.at(0).finding.severity, Severity::Info);
}

TEST_F(LookingBack, TheKernelLogIsShownWithoutOldLinesAndTheLinkUpOfBoot) {
  const WallTime now = scene.now.wall_time;
  scene.now.host.kernel_events = {{now - 25h, KernelEventKind::Firmware, "rxe_0", "old"},
                                  {now - 2h, KernelEventKind::LinkUp, "rxe_0", "boot"},
                                  {now - 20min, KernelEventKind::LinkDown, "rxe_0", "down"},
                                  {now - 19min, KernelEventKind::LinkUp, "rxe_0", "up"}};
  scene.sample();
  const DoctorReport doctor = make_doctor_report(past.review(), false, {});
  EXPECT_THAT(doctor.review.kernel_events,
              ElementsAre(testing::Field(&KernelEvent::text, "down"), testing::Field(&KernelEvent::text, "up")));
  EXPECT_FALSE(doctor.failed);
}

TEST_F(LookingBack, ALineOfTheKernelLogIsKeptOnce) {
  scene.now.host.kernel_events = {{.at = scene.now.wall_time, .device = "rxe_0", .text = "Link down"}};
  scene.sample();
  scene.now.host.kernel_events->push_back({.at = scene.now.wall_time, .device = "rxe_0", .text = "Link down"});
  scene.sample();
  scene.sample();
  EXPECT_EQ(past.review().kernel_events.size(), 2U);
}

}  // namespace
}  // namespace rdmatop::analysis
