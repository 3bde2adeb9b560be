// The checks that move data or time it.
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "core/text.hpp"
#include "core/units.hpp"
#include "probes/checks/checks.hpp"
#include "probes/endpoint/timing.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::uint32_t kLargeBytes = 64 << 10;
constexpr std::uint32_t kWarmUpRoundTrips = 10;
/// For the IGMP report to go out and the switches to act on it.
constexpr Duration kIgmpJoinDelay = 200ms;

struct Size {
  std::uint32_t bytes;
  std::uint32_t lossy_count;  ///< For UC and UD: it takes more messages to see a little loss.
};

/// Below, at and well above the MTU. A datagram is one packet.
std::vector<Size> sizes_for(const Connection& connection, Operation operation) {
  if (spec_of(operation).op_class == OpClass::Atomic) return {{sizeof(std::uint64_t), 0}};
  std::vector<Size> sizes{{kSmallBytes, 32}, {connection.path().mtu(), 16}};
  if (connection.transport() != Transport::Ud) sizes.push_back({kLargeBytes, 2});
  return sizes;
}

/// Adds to `total`, which `output` then reports, and fails if anything is missing.
Checked<> deliver(Connection& connection, const Transfer& transfer, DeliveryCount& total, CheckOutput& output) {
  const DeliveryCount delivery = TRY(connection.transfer(transfer));
  total.sent += delivery.sent;
  total.arrived += delivery.arrived;
  output.figures = {{"sent", total.sent}, {"lost", total.lost()}};
  if (delivery.lost() == 0) return Done{};
  const std::string step = fmt::format("{} of {}", name_of(transfer.operation), format_bytes(transfer.size));
  const Fault lost{ProbeFailure::PartialLoss, step,
                   fmt::format("{}: {} of {} never arrived", step, delivery.lost(), delivery.sent)};
  if (!connection.spec().reliable) return lost;
  return lost.because(ProbeFailure::WrongBehaviour, "but the other NIC acknowledged them");
}

}  // namespace

Latency one_way_latency(std::vector<Duration> round_trips) {
  for (Duration& time : round_trips) time /= 2;
  std::sort(round_trips.begin(), round_trips.end());
  const auto percentile = [&](std::size_t percent) {
    return round_trips[(round_trips.size() * percent + 99) / 100 - 1];
  };
  return {percentile(50), percentile(99), percentile(100), std::move(round_trips)};
}

Checked<> check_operation(Connection& connection, CheckOutput& output, Operation operation, PathEnd sender) {
  const bool atomic = spec_of(operation).op_class == OpClass::Atomic;
  if (atomic && !connection.has_atomics()) {
    return Fault{ProbeFailure::NotSupported, "ibv_query_device", "one of the devices does not support atomics"};
  }
  DeliveryCount total;
  std::vector<std::string> sizes;
  for (const Size& size : sizes_for(connection, operation)) {
    const std::uint32_t count = std::max(connection.qps(), connection.spec().reliable ? 0 : size.lossy_count);
    TRY(deliver(connection, {operation, size.bytes, count, sender}, total, output));
    sizes.push_back(format_bytes(size.bytes));
  }
  output.detail = atomic ? "the returned value and the stored value are correct"
                         : fmt::format("{} of {} arrived intact ({})", total.arrived, total.sent, join(sizes, ", "));
  return Done{};
}

Checked<> check_fan_out(Connection& connection, CheckOutput& output) {
  DeliveryCount total;
  TRY(deliver(connection, {.size = kSmallBytes, .count = 2 * connection.qps(), .pattern = SendPattern::FanOut}, total,
              output));
  output.detail = fmt::format("one QP reached {}, each with its own messages", count_of(connection.qps(), "QP"));
  return Done{};
}

Checked<> check_multicast(Connection& connection, CheckOutput& output) {
  const PortInfo& port = connection.path().to;
  if (port.link_layer != LinkLayer::Ethernet || !port.gid->gid.is_ipv4()) {
    return Fault{ProbeFailure::NotSupported, "joining a group",
                 "rdmatop joins a group only on RoCE over IPv4; mckey tests InfiniBand multicast"};
  }
  TRY(connection.connect());
  TRY(connection.ask(PathEnd::Far, JoinGroup{}));
  std::this_thread::sleep_for(kIgmpJoinDelay);
  DeliveryCount total;
  Checked<> delivered =
      deliver(connection, {.size = kSmallBytes, .count = 1, .pattern = SendPattern::Multicast}, total, output);
  if (!delivered && delivered.error().failure == ProbeFailure::PartialLoss) {
    return delivered.error().because(ProbeFailure::MulticastLoss,
                                     "unicast works, so the multicast group is not forwarded");
  }
  output.detail = fmt::format("one datagram reached all {} of a group", count_of(connection.qps(), "QP"));
  return delivered;
}

Checked<> check_latency(Connection& connection, CheckOutput& output) {
  const Path& path = connection.path();
  const std::uint32_t count = path.options.round_trips + kWarmUpRoundTrips;
  TRY(connection.ask(PathEnd::Far, Echo{count}));
  std::vector<Duration> times = TRY(time_round_trips(path.near.resources(), path.far, count, path.stop));
  if (times.size() > kWarmUpRoundTrips) times.erase(times.begin(), times.begin() + kWarmUpRoundTrips);
  output.figures = {{"round_trips", times.size()}};
  const Latency& latency = output.latency.emplace(one_way_latency(std::move(times)));
  output.detail = fmt::format("p50 {}, p99 {}, max {} one way (half of {})", format_duration(latency.p50),
                              format_duration(latency.p99), format_duration(latency.max),
                              count_of(latency.samples.size(), "round trip"));
  return Done{};
}

}  // namespace rdmatop::probes
