#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/device.hpp"

/// The payloads of RDMA netlink replies, as values. No I/O.
namespace rdmatop::collector {

struct NetlinkDevice {
  std::uint32_t index = 0;
  std::string name;
  int ports = 0;
  std::optional<std::uint64_t> node_guid;
};

struct NetlinkPort {
  PortState state = PortState::Unknown;
  PhysicalState physical_state = PhysicalState::Unknown;
  std::string netdev;  ///< Empty where there is none in this network namespace.
};

/// A context, PD, CQ, MR, SRQ or CM id.
struct TrackedObject {
  std::optional<std::uint32_t> ctxn, pdn, srqn;
  /// The thread that created it. Absent once that has exited, and outside our PID namespace.
  std::optional<int> thread;
  std::string kernel_module;
  std::uint64_t use_count = 0;
  std::uint64_t bytes = 0;  ///< Of an MR.
  std::uint8_t srq_type = 0;
  std::uint64_t attached_qps = 0;  ///< Of an SRQ.

  bool operator==(const TrackedObject&) const = default;
};

std::optional<NetlinkDevice> parse_device(std::string_view payload);
NetlinkPort parse_port(std::string_view payload);
/// Sets the `used` of each kind that the kernel counts.
void parse_totals(std::string_view payload, Resources& resources);
void parse_objects(std::string_view payload, ResourceKind kind, std::vector<TrackedObject>& objects);
/// From a dump or from the answer for one QP. `Qp::pid` is the creating thread, still to be resolved.
void parse_qps(std::string_view payload, std::vector<Qp>& qps);
std::vector<Counter> parse_hardware_counters(std::string_view payload, MonoTime read_at);
/// `BoundCounters::pid` is the creating thread.
void parse_bound_counters(std::string_view payload, MonoTime read_at, std::vector<BoundCounters>& sets);

}  // namespace rdmatop::collector
