// The checks that move data or time it.
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "core/text.hpp"
#include "core/units.hpp"
#include "probes/checks/checks.hpp"
#include "probes/endpoint/timing.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::uint32_t kLargeBytes = 64 << 10;
constexpr std::uint32_t kWarmUpTrips = 10;
constexpr Duration kBandwidthSpan = 1s;
/// For the IGMP report to go out and the switches to act on it.
constexpr Duration kTimeToLearnMember = 200ms;

struct Size {
  std::uint32_t bytes;
  std::uint32_t lossy_count;  ///< Where nothing is sent again, it takes more messages to see a little loss.
};

/// Below, at and well above the MTU. A datagram is one packet.
std::vector<Size> sizes_for(const Link& link, Operation operation) {
  if (spec_of(operation).motion == Motion::Atomic) return {{sizeof(std::uint64_t), 0}};
  std::vector<Size> sizes{{kSmallBytes, 32}, {link.path().mtu(), 16}};
  if (link.transport() != Transport::Ud) sizes.push_back({kLargeBytes, 2});
  return sizes;
}

/// Adds to `total`, which the evidence then reports, and fails if anything is missing.
Checked<> deliver(Link& link, const Transfer& transfer, Tally& total, Evidence& evidence) {
  const Tally tally = TRY(link.transfer(transfer));
  total.sent += tally.sent;
  total.arrived += tally.arrived;
  evidence.figures = {{"sent", total.sent}, {"lost", total.lost()}};
  if (tally.lost() == 0) return Done{};
  const std::string step = fmt::format("{} of {}", name_of(transfer.operation), format_bytes(transfer.size));
  const Fault lost{ProbeFailure::PartialLoss, step,
                   fmt::format("{}: {} of {} never arrived", step, tally.lost(), tally.sent)};
  if (!link.spec().reliable) return lost;
  return lost.because(ProbeFailure::WrongBehaviour, "yet the other NIC acknowledged them");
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

Checked<> check_operation(Link& link, Evidence& evidence, Operation operation, Side sender) {
  const bool atomic = spec_of(operation).motion == Motion::Atomic;
  if (atomic && !link.has_atomics()) {
    return Fault{ProbeFailure::NotSupported, "ibv_query_device", "one of the devices has no atomics"};
  }
  Tally total;
  std::vector<std::string> sizes;
  for (const Size& size : sizes_for(link, operation)) {
    const std::uint32_t count = std::max(link.qps(), link.spec().reliable ? 0 : size.lossy_count);
    TRY(deliver(link, {operation, size.bytes, count, sender}, total, evidence));
    sizes.push_back(format_bytes(size.bytes));
  }
  evidence.detail = atomic ? "the value returned and the value left are right"
                           : fmt::format("{} of {} arrived intact ({})", total.arrived, total.sent, join(sizes, ", "));
  return Done{};
}

Checked<> check_fan_out(Link& link, Evidence& evidence) {
  Tally total;
  TRY(deliver(link, {.size = kSmallBytes, .count = 2 * link.qps(), .spread = Spread::FanOut}, total, evidence));
  evidence.detail = fmt::format("one QP reached {}, each with its own messages", count_of(link.qps(), "QP"));
  return Done{};
}

Checked<> check_multicast(Link& link, Evidence& evidence) {
  const PortInfo& port = link.path().to;
  if (port.link_layer != LinkLayer::Ethernet || !port.gid->gid.is_ipv4()) {
    return Fault{ProbeFailure::NotSupported, "joining a group",
                 "rdmatop joins a group only on RoCE over IPv4; mckey tests InfiniBand multicast"};
  }
  TRY(link.connect());
  TRY(link.ask(Side::Far, JoinGroup{}));
  std::this_thread::sleep_for(kTimeToLearnMember);
  Tally total;
  Checked<> delivered = deliver(link, {.size = kSmallBytes, .count = 1, .spread = Spread::Multicast}, total, evidence);
  if (!delivered && delivered.error().cause == ProbeFailure::PartialLoss) {
    return delivered.error().because(ProbeFailure::MulticastLoss,
                                     "unicast works, so the multicast group is not forwarded");
  }
  evidence.detail = fmt::format("one datagram reached all {} of a group", count_of(link.qps(), "QP"));
  return delivered;
}

Checked<> check_latency(Link& link, Evidence& evidence) {
  const Path& path = link.path();
  const std::uint32_t count = path.options.round_trips + kWarmUpTrips;
  TRY(link.ask(Side::Far, Echo{count}));
  std::vector<Duration> times = TRY(time_round_trips(path.near.rig(), path.far, count, path.stop));
  if (times.size() > kWarmUpTrips) times.erase(times.begin(), times.begin() + kWarmUpTrips);
  evidence.figures = {{"round_trips", times.size()}};
  const Latency& latency = evidence.latency.emplace(one_way_latency(std::move(times)));
  evidence.detail = fmt::format("p50 {}, p99 {}, max {} one way (half of {})", format_duration(latency.p50),
                                format_duration(latency.p99), format_duration(latency.max),
                                count_of(latency.samples.size(), "round trip"));
  return Done{};
}

Checked<> check_bandwidth(Link& link, Evidence& evidence) {
  link.path().still_alive();
  const double rate = TRY(stream_writes(link.path().near.rig(), kBandwidthSpan, link.path().stop));
  evidence.figures = {{"bits_per_second", static_cast<std::uint64_t>(rate)}};
  evidence.detail = fmt::format("{} in writes of {} on {}", format_bit_rate(rate), format_bytes(kStreamMessageBytes),
                                count_of(link.qps(), "QP"));
  return Done{};
}

}  // namespace rdmatop::probes
