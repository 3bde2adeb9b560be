#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/cable.hpp"
#include "core/gid.hpp"
#include "core/named_enum.hpp"
#include "core/time.hpp"

namespace rdmatop {

/// In the order of the kernel's numbers.
enum class PortState { Unknown, Down, Init, Armed, Active, ActiveDefer };
constexpr auto enum_names(PortState) { return names("UNKNOWN", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"); }

/// In the order of the kernel's numbers.
enum class PhysicalState { Unknown, Sleep, Polling, Disabled, Training, LinkUp, ErrorRecovery, PhyTest };
constexpr auto enum_names(PhysicalState) {
  return names("UNKNOWN", "SLEEP", "POLLING", "DISABLED", "TRAINING", "LINK_UP", "LINK_ERROR_RECOVERY", "PHY_TEST");
}

enum class LinkLayer { Unknown, InfiniBand, Ethernet };
constexpr auto enum_names(LinkLayer) { return names("Unknown", "InfiniBand", "Ethernet"); }

/// Where a counter comes from. `Netdev` is the interface's own statistics, which miss hardware RDMA traffic.
enum class CounterGroup { Port, PortExtended, Hardware, Ethtool, Netdev };
constexpr auto enum_names(CounterGroup) {
  return names("counters", "counters_ext", "hw_counters", "ethtool", "netdev");
}

enum class ReadProblem { None, NotAvailable, Refused, Denied, Unreadable };
constexpr auto enum_names(ReadProblem) { return names("none", "not_available", "refused", "denied", "unreadable"); }

/// A counter as the driver gave it: not scaled, not extended.
struct Counter {
  CounterGroup group = CounterGroup::Hardware;
  std::string name;
  std::optional<std::uint64_t> value;
  ReadProblem problem = ReadProblem::None;  ///< Why there is no value.
  /// Slow-moving counters are not read for every Snapshot; an unchanged time means no new reading.
  MonoTime read_at;
  /// The member interface that this belongs to, for ethtool counters of a bond; else empty.
  std::string member;
};

/// Counters of a set of QPs, which the driver keeps separately once the QPs are bound to it.
struct BoundCounters {
  std::uint32_t id = 0;
  std::optional<int> pid;
  std::uint64_t qps = 0;
  std::vector<Counter> counters;
  std::vector<std::uint32_t> qpns;  ///< Only where they are few.
};

enum class GidType { Unknown, IbOrRoceV1, RoceV2 };
constexpr auto enum_names(GidType) { return names("unknown", "IB/RoCE v1", "RoCE v2"); }

struct GidEntry {
  int index = 0;
  Gid gid;
  GidType type = GidType::Unknown;
  std::string netdev;  ///< Empty on InfiniBand, and where the interface is in another network namespace.

  bool is_routable() const { return type != GidType::IbOrRoceV1 && !gid.is_empty() && !gid.is_link_local(); }
};

struct BondMember {
  std::string name;
  std::optional<bool> up;
  std::optional<std::uint64_t> rate_bits_per_second;
};

/// How the NIC maps traffic to the eight priorities, and how it treats each. Masks have bit P for priority P.
struct Qos {
  std::optional<unsigned> pfc_mask;
  std::optional<unsigned> ecn_sender_mask;    ///< Slows down on a CNP.
  std::optional<unsigned> ecn_receiver_mask;  ///< Answers an ECN mark with a CNP.
  std::optional<bool> global_pause;
  /// The priority for each of the 64 DSCP values. Empty where DSCP is not trusted (PCP decides) or DCB is unreadable.
  std::vector<int> dscp_priority;
  /// The traffic class that the driver puts on every QP, whatever the job asks for.
  std::optional<int> forced_traffic_class;
  /// Bit D is set where DSCP D has no entry. The firmware's own map then decides, and `dscp_priority` is our guess.
  std::uint64_t guessed_dscps = 0;
};

struct Netdev {
  std::string name;
  std::optional<std::uint64_t> mtu;
  std::optional<bool> admin_up;
  std::optional<bool> carrier;
  std::optional<std::uint64_t> carrier_up_count;
  std::optional<std::uint64_t> carrier_down_count;
  std::vector<BondMember> bond_members;
  Qos qos;
  /// phys_port_name: "p0" for an uplink, "pf0vf3" for a representor. Read only on a device with several ports.
  std::optional<std::string> switch_port;
  std::string master;  ///< The bond, bridge or Open vSwitch that it is a member of.
};

/// What a port is for. catalog/port_roles.hpp decides.
enum class PortRole { Data, Management, Representor, Plane, Unused };
constexpr auto enum_names(PortRole) { return names("data", "management", "representor", "plane", "unused"); }

struct Port {
  int number = 1;
  PortState state = PortState::Unknown;
  PhysicalState physical_state = PhysicalState::Unknown;
  LinkLayer link_layer = LinkLayer::Unknown;
  /// As the driver states it; for a bond that is one member's rate. See capacity_bits_per_second().
  std::optional<std::uint64_t> rate_bits_per_second;
  std::string width_and_speed;  ///< "4X NDR"
  std::optional<std::uint64_t> lid;
  std::optional<std::uint64_t> sm_lid;
  std::optional<std::uint64_t> active_mtu;  ///< The RDMA MTU, 256 to 4096.
  /// The entries in use. Unknown where the table cannot be read.
  std::optional<std::vector<GidEntry>> gids;
  std::optional<Netdev> netdev;
  std::vector<Counter> counters;
  std::vector<BoundCounters> bound_counters;
  std::optional<std::uint64_t> counter_lifespan_ms;  ///< hw_counters/lifespan: a setting, not a counter.
  PortRole role = PortRole::Data;
  /// Null until they are read. A bond has one for each member.
  std::shared_ptr<const std::vector<Cable>> read_cables;

  std::span<const Cable> cables() const { return read_cables ? *read_cables : std::span<const Cable>(); }
  bool active() const { return state == PortState::Active || state == PortState::ActiveDefer; }
  /// Whether it is a port of the NIC itself, and does not repeat another port's state or counters.
  bool has_own_link() const { return role == PortRole::Data || role == PortRole::Unused; }
  /// What the port can carry each way: for a bond, the sum of the members that are up.
  std::optional<std::uint64_t> capacity_bits_per_second() const;
};

/// "mlx5_0:1". Not made printable.
std::string port_name(std::string_view device, int port);

}  // namespace rdmatop
