#include <gtest/gtest.h>
#include <linux/dcbnl.h>
#include <linux/devlink.h>
#include <linux/genetlink.h>
#include <netlink/netlink.h>
#include <rapidcheck/gtest.h>

#include "catalog/drivers.hpp"
#include "collector/host/kernel_log.hpp"
#include "collector/netdev/qos.hpp"
#include "collector/netlink/devlink.hpp"
#include "collector/netlink/replies.hpp"
#include "collector/netlink/socket.hpp"
#include "collector/sysfs/values.hpp"
#include "os/procfs.hpp"

namespace rdmatop::collector {
namespace {

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string attribute(int type, const std::string& payload) {
  std::string bytes = bytes_of(nlattr{static_cast<__u16>(payload.size() + 4), static_cast<__u16>(type)}) + payload;
  bytes.resize(NLA_ALIGN(bytes.size()));
  return bytes;
}
std::string u8(int type, std::uint8_t value) { return attribute(type, bytes_of(value)); }
std::string u32(int type, std::uint32_t value) { return attribute(type, bytes_of(value)); }
std::string qp_entry(const std::string& content) { return attribute(RDMA_NLDEV_ATTR_RES_QP_ENTRY, content); }

TEST(NetlinkReplies, GiveXrcAndDriverQpsWhicheverWayTheNestIsFlagged) {
  const std::string target = u32(RDMA_NLDEV_ATTR_RES_LQPN, 7) + u8(RDMA_NLDEV_ATTR_RES_TYPE, 10) +
                             u8(RDMA_NLDEV_ATTR_RES_STATE, 2) + attribute(RDMA_NLDEV_ATTR_RES_KERN_NAME, "ib_uverbs");
  const std::string dci = u32(RDMA_NLDEV_ATTR_RES_LQPN, 8) + u8(RDMA_NLDEV_ATTR_RES_TYPE, 0) +
                          u32(RDMA_NLDEV_ATTR_RES_PID, 0) + attribute(kAttrResSubtype, "DCI") +
                          u8(RDMA_NLDEV_ATTR_RES_TYPE, 0xff);
  for (const int flag : {0, NLA_F_NESTED}) {
    std::vector<Qp> qps;
    parse_qps(attribute(RDMA_NLDEV_ATTR_RES_QP | flag, qp_entry(target) + attribute(0, "") + qp_entry(dci)), qps);
    EXPECT_EQ(qps,
              (std::vector<Qp>{{.qpn = 7, .type = QpType::XrcTgt, .state = QpState::Rtr, .kernel_module = "ib_uverbs"},
                               {.qpn = 8, .type = QpType::Driver, .subtype = "DCI"}}));
  }
}

TEST(NetlinkReplies, CountTheQpsOfAnSrqFromSinglesAndRanges) {
  const std::string qps = qp_entry(u32(RDMA_NLDEV_ATTR_RES_LQPN, 3)) +
                          qp_entry(u32(RDMA_NLDEV_ATTR_MIN_RANGE, 10) + u32(RDMA_NLDEV_ATTR_MAX_RANGE, 14));
  std::vector<TrackedObject> srqs;
  parse_objects(attribute(RDMA_NLDEV_ATTR_RES_SRQ,
                          attribute(RDMA_NLDEV_ATTR_RES_SRQ_ENTRY, attribute(RDMA_NLDEV_ATTR_RES_QP, qps))),
                ResourceKind::Srq, srqs);
  ASSERT_EQ(srqs.size(), 1U);
  EXPECT_EQ(srqs[0].attached_qps, 6U);
}

TEST(NetlinkReplies, GiveEachBoundSetItsThreadQpsAndCounters) {
  const std::string counter = attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME, "packet_seq_err") +
                              attribute(0, "") +
                              attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, bytes_of(std::uint64_t{1} << 40));
  const std::string set =
      u32(RDMA_NLDEV_ATTR_STAT_COUNTER_ID, 4) + u32(RDMA_NLDEV_ATTR_RES_PID, 99) +
      attribute(RDMA_NLDEV_ATTR_RES_QP,
                qp_entry(u32(RDMA_NLDEV_ATTR_RES_LQPN, 1)) + qp_entry(u32(RDMA_NLDEV_ATTR_RES_LQPN, 2))) +
      attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY, counter));
  std::vector<BoundCounters> sets;
  parse_bound_counters(attribute(RDMA_NLDEV_ATTR_STAT_COUNTER, attribute(RDMA_NLDEV_ATTR_STAT_COUNTER_ENTRY, set)), {},
                       sets);
  ASSERT_EQ(sets.size(), 1U);
  EXPECT_EQ(sets[0].pid, 99);
  EXPECT_EQ(sets[0].qps, 2U);
  EXPECT_EQ(sets[0].counters.at(0).value, std::uint64_t{1} << 40);
}

RC_GTEST_PROP(NetlinkReplies, CutAnywhereGiveOnlyQpsThatWereSent, (const std::vector<std::uint32_t>& numbers)) {
  std::string entries;
  for (const std::uint32_t number : numbers) entries += qp_entry(u32(RDMA_NLDEV_ATTR_RES_LQPN, number));
  entries.resize(*rc::gen::inRange<std::size_t>(0, entries.size() + 1));
  std::vector<Qp> qps;
  parse_qps(attribute(RDMA_NLDEV_ATTR_RES_QP, entries), qps);
  RC_ASSERT(qps.size() >= entries.size() / 12);
  for (std::size_t i = 0; i < entries.size() / 12; ++i) RC_ASSERT(qps[i].qpn == numbers[i]);
}

TEST(NetlinkReplies, ADumpThatEndsInAnErrorFails) {
  const std::string done = bytes_of(nlmsghdr{.nlmsg_len = NLMSG_HDRLEN + 4, .nlmsg_type = NLMSG_DONE});
  EXPECT_TRUE(*read_datagram(done + bytes_of(0), [](std::string_view) {}));
  EXPECT_EQ(read_datagram(done + bytes_of(-EIO), [](std::string_view) {}).error().errno_value, EIO);
}

TEST(DcbReply, GivesPfcAndTheDscpMap) {
  const std::string table = attribute(DCB_ATTR_IEEE_APP, bytes_of(dcb_app{IEEE_8021QAZ_APP_SEL_DSCP, 3, 26})) +
                            attribute(DCB_ATTR_IEEE_APP, bytes_of(dcb_app{IEEE_8021QAZ_APP_SEL_DGRAM, 5, 27}));
  Qos qos;
  parse_dcb_reply(
      bytes_of(dcbmsg{}) + attribute(DCB_ATTR_IEEE, attribute(DCB_ATTR_IEEE_PFC, bytes_of(ieee_pfc{.pfc_en = 8})) +
                                                        attribute(DCB_ATTR_IEEE_APP_TABLE, table)),
      qos);
  EXPECT_EQ(qos.pfc_mask, 8U);
  EXPECT_EQ(qos.dscp_priority.at(26), 3);
  EXPECT_EQ(qos.dscp_priority.at(27), 3);
  EXPECT_EQ(qos.dscp_priority.at(48), 6);
  EXPECT_EQ(qos.guessed_dscps, ~(std::uint64_t{1} << 26));
}

TEST(NetlinkReplies, NameTheParentOfAnSmiDevice) {
  const std::string device = u32(RDMA_NLDEV_ATTR_DEV_INDEX, 1) + attribute(RDMA_NLDEV_ATTR_DEV_NAME, "smi0");
  EXPECT_EQ(parse_device(device + u8(99, 1) + attribute(100, "mlx5_0")).value().parent, "mlx5_0");
}

std::string health_reply(const std::string& bus, const std::string& name, std::uint64_t errors) {
  return bytes_of(genlmsghdr{}) + attribute(DEVLINK_ATTR_BUS_NAME, bus) +
         attribute(DEVLINK_ATTR_DEV_NAME, "0000:1a:00.0") +
         attribute(DEVLINK_ATTR_HEALTH_REPORTER,
                   attribute(DEVLINK_ATTR_HEALTH_REPORTER_NAME, name) + u8(DEVLINK_ATTR_HEALTH_REPORTER_STATE, 1) +
                       attribute(DEVLINK_ATTR_HEALTH_REPORTER_ERR_COUNT, bytes_of(errors)));
}

RC_GTEST_PROP(DevlinkReplies, GiveOnlyTheFirmwareReportersOfPciFunctions, (std::uint64_t errors)) {
  const std::string reply = health_reply("pci", "fw_fatal", errors);
  const HealthReporter reporter = parse_health_reporter(reply).value();
  RC_ASSERT(reporter.fatal() && reporter.in_error && reporter.errors == errors && !reporter.dumped_at);
  RC_ASSERT(!parse_health_reporter(health_reply("pci", "tx", errors)));
  RC_ASSERT(!parse_health_reporter(health_reply("auxiliary", "fw", errors)));
  RC_ASSERT(!parse_health_reporter(reply.substr(0, *rc::gen::inRange<std::size_t>(0, reply.size()))));
}

TEST(SlurmTitles, GiveTheJobsNumber) {
  EXPECT_EQ(parse_slurmstepd_title("slurmstepd: [4711.batch stepmgr]"), "4711");
  for (const char* other : {"slurmstepd: [", "slurmstepd: [sEKNKTV3WPV500.0]", "/usr/sbin/slurmstepd infinity"})
    EXPECT_EQ(parse_slurmstepd_title(other), std::nullopt) << other;
}

TEST(SysfsValues, TakeStatesByNumberOrByName) {
  EXPECT_EQ(parse_port_state("4: ACTIVE ()"), PortState::Active);
  EXPECT_EQ(parse_port_state("DOWN"), PortState::Down);
  EXPECT_EQ(parse_port_state("9: LATER"), PortState::Unknown);
  EXPECT_EQ(parse_physical_state("LinkUp"), PhysicalState::LinkUp);
  EXPECT_EQ(parse_physical_state(""), PhysicalState::Unknown);
}

TEST(SysfsValues, TakeFractionalRatesAndCallZeroUnknown) {
  EXPECT_EQ(parse_rate("2.5 Gb/sec (1X SDR)").bits_per_second, 2'500'000'000U);
  EXPECT_EQ(parse_rate("400 Gb/sec (4X NDR)").width_and_speed, "4X NDR");
  EXPECT_FALSE(parse_rate("0 Gb/sec").bits_per_second);
  EXPECT_FALSE(parse_pcie_speed("Unknown"));
}

TEST(SysfsValues, LeaveRoomForRoceHeaders) {
  EXPECT_EQ(roce_mtu(1500, "mlx5"), 1024U);
  EXPECT_EQ(roce_mtu(4191, "mlx5"), 2048U);
  EXPECT_EQ(roce_mtu(4192, "mlx5"), 4096U);
}

TEST(Acs, IsFoundDownTheCapabilityListAndIsUnknownWithoutIt) {
  std::string config(4096, '\0');
  config.replace(0x100, 4, bytes_of(0x14010001U));
  config.replace(0x140, 8, bytes_of(0x0001000dU) + bytes_of(0x001d005fU));
  EXPECT_EQ(acs_redirects(config), true);
  EXPECT_EQ(acs_redirects(config.replace(0x146, 1, 1, '\0')), false);
  EXPECT_EQ(acs_redirects(config.replace(0x140, 4, bytes_of(0x10010001U))), false) << "a list that loops";
  EXPECT_FALSE(acs_redirects(config.substr(0, 64)).has_value());
}

RC_GTEST_PROP(ProcStat, SurvivesAnyCommand, (const std::string& command, std::uint32_t start)) {
  Process process;
  RC_ASSERT(parse_stat(
      "12 (" + command + ") S 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 " + std::to_string(start) + " 0\n",
      process));
  RC_ASSERT(process.command == command);
  RC_ASSERT(process.start_ticks == start);
}

TEST(Cgroups, NameTheJobOfEachScheduler) {
  const std::string id(64, 'a');
  const auto label = [](const std::string& path) { return job_of_cgroup(path).value_or(Job{}).label(); };
  EXPECT_EQ(label("/system.slice/slurmstepd.scope/job_4711/step_0/user/task_3"), "slurm:4711");
  EXPECT_EQ(label("/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0"), "slurm:s5K1KKYAYG5D00");
  EXPECT_EQ(label("/kubepods.slice/kubepods-burstable.slice/"
                  "kubepods-burstable-pod0a1b2c3d_1111_2222_3333_444455556666.slice/cri-containerd-" +
                  id + ".scope"),
            "pod:0a1b2c3d-1111-2222-3333-444455556666");
  EXPECT_EQ(label("/kubepods/pod0a1b2c3d-1111-2222-3333-444455556666/" + id),
            "pod:0a1b2c3d-1111-2222-3333-444455556666");
  EXPECT_EQ(label("/machine.slice/libpod-" + id + ".scope"), "container:aaaaaaaaaaaa");
  EXPECT_FALSE(job_of_cgroup("/user.slice/podman.service/job_runner"));
}

TEST(Cgroups, OfVersion1TakeTheRdmaHierarchyAndAnyJob) {
  const CgroupMembership membership =
      parse_cgroups("5:rdma:/a:b\n4:memory:/slurm/uid_1/job_7/step_0\n0::/system.slice\n");
  EXPECT_EQ(membership.path, "/a:b");
  EXPECT_TRUE(membership.version_1);
  EXPECT_EQ(membership.job, (Job{JobKind::Slurm, "7"}));
}

TEST(Cgroups, GiveTheChargeOfTheExactDevice) {
  const auto charge =
      parse_rdma_charge("mlx5_10 hca_handle=1 hca_object=2\nmlx5_1 hca_handle=max hca_object=300 \n", "mlx5_1");
  EXPECT_EQ(charge.value().objects, 300U);
  EXPECT_EQ(charge.value().handles, kUnlimited);
}

TEST(KernelLog, TiesEventsToTheExactDevice) {
  std::deque<KernelEvent> events;
  for (const char* record : {"6,1,2000000,-;mlx5_core 0000:1a:00.0 eth10: Link down\n SUBSYSTEM=pci\n",
                             "6,2,3000000,-;igb 0000:01:00.0 eth1: NIC Link is Down",
                             "4,3,4000000,-;infiniband mlx5_1:create_qp:3110:(pid 9): Create QP type 2 failed",
                             "6,4,5000000,-;eth10: renamed from eth0"}) {
    if (auto event = parse_kernel_record(record, WallTime(100s))) events.push_back(*event);
  }
  const auto found =
      events_of_devices(events, {{.name = "mlx5_1"}, {.name = "mlx5_10"}}, {{"0000:1a:00.0", "mlx5_10"}});
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(std::tuple(found[0].device, found[0].kind, found[0].at),
            std::tuple("mlx5_10", KernelEventKind::LinkDown, WallTime(102s)));
  EXPECT_EQ(std::tuple(found[1].device, found[1].kind), std::tuple("mlx5_1", KernelEventKind::CommandFailed));
}

}  // namespace
}  // namespace rdmatop::collector
