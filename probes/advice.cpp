#include "probes/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace rdmatop::probes {
namespace {

enum class RunAt { FaultyEnd, BothEnds, ThisHost };
enum class Fabric { Any, Roce, InfiniBand };

struct Advice {
  ProbeFailure cause;
  std::string_view command;
  RunAt at = RunAt::FaultyEnd;
  Fabric fabric = Fabric::Any;
};

constexpr std::string_view kDoctor = "rdmatop doctor --device {device}";
constexpr std::string_view kKernelLog = "dmesg --ctime --level=err,warn";
constexpr std::string_view kSnapshot = "rdmatop snapshot --device {device}";

constexpr auto kAdvice = std::to_array<Advice>({
    {ProbeFailure::PortDown, kDoctor},
    {ProbeFailure::PortDown, "rdma link show {device}/{port}"},
    {ProbeFailure::PortDown, "sminfo", RunAt::FaultyEnd, Fabric::InfiniBand},
    {ProbeFailure::GidUnusable, "ibv_devinfo -v -d {device} -i {port}", RunAt::BothEnds},
    {ProbeFailure::GidUnusable, "ip -brief address", RunAt::FaultyEnd, Fabric::Roce},
    {ProbeFailure::LinkTypeMismatch, kSnapshot, RunAt::BothEnds},
    {ProbeFailure::NoRoute, "ip route get {other} from {own}", RunAt::FaultyEnd, Fabric::Roce},
    {ProbeFailure::NoRoute, "ping -c 3 -I {own} {other}", RunAt::FaultyEnd, Fabric::Roce},
    {ProbeFailure::NoRoute, kDoctor},
    {ProbeFailure::TotalLoss, "ping -c 3 -I {own} {other}", RunAt::FaultyEnd, Fabric::Roce},
    {ProbeFailure::TotalLoss, "ibtracert {lid} {other_lid}", RunAt::FaultyEnd, Fabric::InfiniBand},
    {ProbeFailure::TotalLoss, kDoctor, RunAt::BothEnds},
    {ProbeFailure::LargePacketLoss, "ping -c 3 -M do -s {ping_bytes} -I {own} {other}", RunAt::FaultyEnd, Fabric::Roce},
    {ProbeFailure::LargePacketLoss, "ibtracert {lid} {other_lid}", RunAt::FaultyEnd, Fabric::InfiniBand},
    {ProbeFailure::LargePacketLoss, kDoctor, RunAt::BothEnds},
    {ProbeFailure::PartialLoss, kDoctor, RunAt::BothEnds},
    {ProbeFailure::PartialLoss, "ibqueryerrors", RunAt::FaultyEnd, Fabric::InfiniBand},
    {ProbeFailure::MulticastLoss, "ip maddress", RunAt::BothEnds},
    {ProbeFailure::RetryExceeded, kDoctor, RunAt::BothEnds},
    {ProbeFailure::ReceiverNotReady, "rdmatop explain 13", RunAt::ThisHost},
    {ProbeFailure::ReceiverNotReady, kDoctor, RunAt::BothEnds},
    {ProbeFailure::CompletionError, kKernelLog, RunAt::BothEnds},
    {ProbeFailure::CompletionError, kDoctor, RunAt::BothEnds},
    {ProbeFailure::DataCorrupt, kKernelLog, RunAt::BothEnds},
    {ProbeFailure::WrongBehaviour, kKernelLog},
    {ProbeFailure::NoPermission, "ls -l /dev/infiniband"},
    {ProbeFailure::MemlockLimit, "ulimit -l unlimited    # or LimitMEMLOCK=infinity, or docker --ulimit memlock=-1"},
    {ProbeFailure::CgroupLimit, "grep -r --include=rdma.max {device} /sys/fs/cgroup"},
    {ProbeFailure::CgroupLimit, kSnapshot},
    {ProbeFailure::MapCountLimit, "sysctl vm.max_map_count"},
    {ProbeFailure::DeviceLimit, kSnapshot},
    {ProbeFailure::DeviceLimit, kKernelLog},
    {ProbeFailure::AttributeRefused, "ibv_devinfo -v -d {device}"},
    {ProbeFailure::CallFailed, kKernelLog},
    {ProbeFailure::Timeout, kDoctor, RunAt::BothEnds},
    {ProbeFailure::DeviceStuck, kKernelLog, RunAt::BothEnds},
    {ProbeFailure::PeerUnreachable, "pgrep -a rdmatop"},
    {ProbeFailure::PeerLost, "pgrep -a rdmatop"},
    {ProbeFailure::PeerLost, kKernelLog},
});

/// With this, a ping is about as long as a RoCE packet of a full MTU.
constexpr std::uint32_t kRoceHeaderBytes = 32;

std::string address_of(const ProbePort& port) { return port.gid ? port.gid->gid.address() : "ADDRESS"; }

std::string command_for(std::string_view pattern, const ProbePort& here, const ProbePort& other) {
  std::string command = fmt::format(
      fmt::runtime(pattern), fmt::arg("device", shell_quote(here.device)), fmt::arg("port", here.port),
      fmt::arg("own", address_of(here)), fmt::arg("other", address_of(other)), fmt::arg("lid", here.lid),
      fmt::arg("other_lid", other.lid), fmt::arg("ping_bytes", std::min(here.mtu, other.mtu) + kRoceHeaderBytes));
  if (here.host.empty()) return command;
  // A limit belongs to the shell that starts the listener, and no other.
  if (command.starts_with("ulimit")) return fmt::format("{}, where the listener on {} is started", command, here.host);
  return fmt::format("ssh {} {}", shell_quote(here.host), shell_quote(command));
}

}  // namespace

std::vector<std::string> next_commands(ProbeFailure cause, const ProbePort& here, const ProbePort& other) {
  const Fabric fabric = here.link_layer == LinkLayer::Ethernet     ? Fabric::Roce
                        : here.link_layer == LinkLayer::InfiniBand ? Fabric::InfiniBand
                                                                   : Fabric::Any;
  std::vector<std::string> commands;
  const auto add = [&](std::string command) {
    if (std::find(commands.begin(), commands.end(), command) == commands.end()) commands.push_back(std::move(command));
  };
  for (const Advice& advice : kAdvice) {
    if (advice.cause != cause || (advice.fabric != Fabric::Any && advice.fabric != fabric)) continue;
    add(advice.at == RunAt::ThisHost ? std::string(advice.command) : command_for(advice.command, here, other));
    if (advice.at == RunAt::BothEnds) add(command_for(advice.command, other, here));
  }
  return commands;
}

}  // namespace rdmatop::probes
