#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "core/snapshot.hpp"

/// An invented host with what Soft-RoCE cannot show: many ports, XRC, PFC, a very long QP list.
/// Samples are a second apart. Port N sends (N mod 8 + 1) * 40 Gb/s, and the second port loses packets for a while.
namespace rdmatop::story {

inline constexpr int kLossFrom = 10;
inline constexpr int kLossTo = 15;
inline constexpr int kTrainerPid = 4242;
inline constexpr int kLoaderPid = 4300;
inline constexpr int kHostilePid = 666;
inline constexpr const char* kHostileName = "\x1b]2;own\a\x1b[2J漢";
inline constexpr std::uint32_t kFirstQpn = 100;

struct Shape {
  int devices = 2;
  std::uint32_t qps = 20;  ///< On the first device; at least 5.
  bool failed_qp = false;  ///< The last QP is in the error state.
};

/// The first four QPs are the loader's XRC pair, the hostile process's and the kernel's; the rest are the trainer's.
inline std::shared_ptr<const QpTable> qp_table(const Shape& shape, int second) {
  auto table = std::make_shared<QpTable>();
  for (std::uint32_t i = 0; i < shape.qps; ++i) {
    const std::uint32_t scattered = i * 7919 % 100'003;
    table->qps.push_back({kFirstQpn + i, 1, QpType::Rc, QpState::Rts, 500'000 + scattered,
                          (scattered + i * second * 1000) & 0xffffff, scattered, 1, kTrainerPid});
  }
  table->qps[0] = {.qpn = kFirstQpn, .port = 1, .type = QpType::XrcIni, .state = QpState::Rts, .pid = kLoaderPid};
  table->qps[1] = {kFirstQpn + 1, 1, QpType::XrcTgt, QpState::Rtr, {}, {}, {}, {}, {}, "ib_uverbs"};
  table->qps[2].pid = kHostilePid;
  table->qps[3] = {kFirstQpn + 3, 1, QpType::Ud, QpState::Rts, {}, {}, {}, {}, {}, "ib_uverbs"};
  if (shape.failed_qp) table->qps.back().state = QpState::Error;
  table->counts = count_by_type_and_state(table->qps);
  table->complete = true;
  table->coverage = 1;
  table->oldest_read_at = table->newest_read_at = MonoTime(1h + second * 1s);
  return table;
}

inline Owner process_owner(int pid, const std::string& command, std::uint64_t qps, std::optional<Job> job) {
  return {.process = {.pid = pid, .start_ticks = 1, .command = command, .job = std::move(job)},
          .qps = qps,
          .exact = true,
          .cqs = 2,
          .mrs = 4,
          .mr_bytes = 64 << 20};
}

inline Port port_at(int index, int second, MonoTime now) {
  Port port{.state = PortState::Active,
            .physical_state = PhysicalState::LinkUp,
            .link_layer = LinkLayer::Ethernet,
            .rate_bits_per_second = 400'000'000'000,
            .width_and_speed = "4X NDR",
            .active_mtu = 4096};
  const std::string netdev = "eth" + std::to_string(index);
  port.gids = {{3, *Gid::parse("198.51.100." + std::to_string(index % 250 + 1)), GidType::RoceV2, netdev}};
  port.netdev = Netdev{.name = netdev, .mtu = 9000, .admin_up = true, .carrier = true, .qos = {.pfc_mask = 1 << 3}};
  const std::uint64_t words = std::uint64_t{1'250'000'000} * (index % 8 + 1) * second;
  const std::uint64_t naks = index == 1 ? 2000 * (std::clamp(second, kLossFrom, kLossTo) - kLossFrom) : 0;
  const auto add = [&](CounterGroup group, const char* name, std::uint64_t value) {
    port.counters.push_back({group, name, value, ReadProblem::None, now});
  };
  add(CounterGroup::Port, "link_downed", 0);
  add(CounterGroup::Port, "port_rcv_data", words / 2);
  add(CounterGroup::Port, "port_rcv_packets", words / 2000);
  add(CounterGroup::Port, "port_xmit_data", words);
  add(CounterGroup::Port, "port_xmit_packets", words / 1000);
  add(CounterGroup::Hardware, "local_ack_timeout_err", 0);
  add(CounterGroup::Hardware, "packet_seq_err", naks);
  return port;
}

/// `table` stands in for one read at this second.
inline Snapshot snapshot_at(const Shape& shape, int second, std::shared_ptr<const QpTable> table = nullptr) {
  const MonoTime now(1h + second * 1s);
  Snapshot snapshot{now, WallTime(1'772'331'240s + second * 1s), {.name = "node417", .boot_id = "boot"}};
  const Job job{JobKind::Slurm, "4711"};
  for (int index = 0; index < shape.devices; ++index) {
    Device device{.name = "mlx5_" + std::to_string(index), .driver = "mlx5", .index = index, .read_at = now};
    device.ports = {port_at(index, second, now)};
    device.resources.read_at = now;
    device.resources[ResourceKind::Qp] = {index == 0 ? shape.qps : 0, 262'144};
    snapshot.devices.push_back(std::move(device));
  }
  Device& first = snapshot.devices.front();
  first.owners = {process_owner(kTrainerPid, "python3", shape.qps - 4, job),
                  {.kind = OwnerKind::Kernel, .kernel_module = "ib_uverbs", .qps = 2, .exact = true},
                  process_owner(kLoaderPid, "loader", 1, job),
                  process_owner(kHostilePid, kHostileName, 1, std::nullopt)};
  first.qp_table = table ? std::move(table) : qp_table(shape, second);
  first.srqs = {{.id = 7, .type = "XRC", .pid = kLoaderPid}};
  return snapshot;
}

}  // namespace rdmatop::story
