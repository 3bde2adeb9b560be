#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/port.hpp"
#include "diagnosis/suspect.hpp"

/// What `fleet` and `probe mesh` share: faults of the NICs of many hosts.
namespace rdmatop::diagnosis {

struct NicPlace {
  std::string host, device;
  int port = 1;
  LinkLayer link_layer = LinkLayer::Unknown;
  std::string switch_name, switch_port;  ///< Empty where unknown.
  /// For the suggested commands.
  std::string address, netdev, slurm_job;
  std::uint16_t lid = 0;
  std::uint32_t mtu = 0;
};

/// With the hosts in natural order, which mostly keeps the hosts of one switch together.
using NicPlaces = std::vector<NicPlace>;
/// Positions in NicPlaces, ascending.
using NicList = std::vector<std::size_t>;

/// The order of suspects: what breaks jobs now, before what slows them, before what only shows a symptom.
enum class FaultRank { Failure, SharedPath, SilentHost, OldFailure, Slow, Setting, Symptom };

struct NicFault {
  Suspect suspect;
  FaultRank rank = FaultRank::Failure;
  Severity severity = Severity::Warning;
  NicList nics;             ///< Empty for a host whose NICs are unknown.
  double size = 0;          ///< Orders the faults of one rank.
  std::size_t victims = 0;  ///< NICs whose symptoms it explains.
  bool may_be_switch = false;
  std::optional<std::size_t> peer;  ///< A NIC that failed with it.
};

/// Fills in the suspect's host, device and switch port.
NicFault fault_at(const NicPlaces& places, std::size_t nic, NicFault fault);
/// Each once.
std::vector<std::string> hosts_at(const NicPlaces& places, const NicList& nics);

}  // namespace rdmatop::diagnosis
