#include "probes/checks/loss_test.hpp"

#include <fmt/format.h>

#include "core/units.hpp"
#include "probes/checks/checks.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::uint32_t kMinMtu = 256;
/// A burst of datagrams takes microseconds on hardware, and milliseconds on a software device.
constexpr Duration kSlowBurst = 1s;

Checked<DeliveryCount> count_datagrams(const Path& path, std::uint32_t size, PathEnd sender, Duration& slowest) {
  Connection connection(path, Transport::Ud);
  TRY(connection.connect());
  const MonoTime start = mono_now();
  Checked<DeliveryCount> delivery = connection.transfer({Operation::Send, size, kMaxMessagesAtOnce, sender});
  slowest = std::max(slowest, mono_now() - start);
  // Soft-RoCE fails or holds back a datagram that this host's own firewall drops.
  if (!delivery && may_be_loss(delivery.error())) return DeliveryCount{.sent = kMaxMessagesAtOnce};
  return delivery;
}

Checked<LossSample> sample_loss(const Path& path, std::uint32_t size) {
  LossSample sample;
  sample.out = TRY(count_datagrams(path, size, PathEnd::Near, sample.slowest));
  sample.back = TRY(count_datagrams(path, size, PathEnd::Far, sample.slowest));
  return sample;
}

/// A datagram arrives only after all that was sent before it. Several are sent, in case the path also loses some.
void wait_for_queues(const Path& path) {
  constexpr std::uint32_t kDatagrams = 8;
  const MonoTime end = mono_now() + kMaxTimeout;
  for (const PathEnd sender : {PathEnd::Near, PathEnd::Far}) {
    Connection connection(path, Transport::Ud);
    if (!connection.connect()) return;
    const Checked<DeliveryCount> delivery = connection.transfer({Operation::Send, kSmallBytes, kDatagrams, sender});
    bool waiting = delivery && delivery->arrived == 0;
    while (waiting && mono_now() < end) {
      const Checked<Count> arrived = connection.ask(opposite(sender), Collect{});
      waiting = arrived && arrived->value == 0;
    }
  }
}

/// Under heavy random loss a whole burst can vanish by chance, so a pattern counts only if the rest mostly arrives.
bool is_mostly_through(const DeliveryCount& delivery) { return 2 * delivery.arrived >= delivery.sent; }

bool loses_only_large(const LossTest& loss_test) {
  return loss_test.full && loss_test.full->blocked() && is_mostly_through(loss_test.small.out) &&
         is_mostly_through(loss_test.small.back);
}

std::string_view blocked_direction(const LossSample& sample) {
  if (sample.out.arrived > 0) return "on the way back";
  return sample.back.arrived > 0 ? "on the way out" : "in both directions";
}

}  // namespace

Checked<LossTest> run_loss_test(const Path& path, bool may_be_queued) {
  if (may_be_queued) wait_for_queues(path);
  LossTest loss_test{.mtu = path.mtu(), .largest_through = kSmallBytes};
  loss_test.small = TRY(sample_loss(path, kSmallBytes));
  if (loss_test.small.blocked()) return loss_test;
  loss_test.full = TRY(sample_loss(path, path.mtu()));
  for (std::uint32_t size = kMinMtu; loses_only_large(loss_test) && size < path.mtu(); size *= 2) {
    if (TRY(sample_loss(path, size)).blocked()) break;
    loss_test.largest_through = size;
  }
  return loss_test;
}

bool may_be_loss(const Fault& fault) {
  return fault.failure == ProbeFailure::RetryExceeded || fault.failure == ProbeFailure::PartialLoss ||
         fault.failure == ProbeFailure::Timeout || fault.completion_status == IBV_WC_LOC_QP_OP_ERR;
}

Fault explain_loss(const Fault& fault, const LossTest& loss_test) {
  const LossSample& small = loss_test.small;
  if (small.blocked() &&
      (small.lost() == small.sent() || is_mostly_through(small.out) || is_mostly_through(small.back))) {
    return fault.because(ProbeFailure::TotalLoss,
                         fmt::format("even small datagrams are all lost {}: a dead link, a filter, or a wrong VLAN, "
                                     "partition or GID",
                                     blocked_direction(small)));
  }
  if (loses_only_large(loss_test)) {
    return fault.because(ProbeFailure::LargePacketLoss,
                         fmt::format("datagrams of {} get through, but those of {} are all lost {}: something on the "
                                     "path has a smaller MTU than the two ports",
                                     format_bytes(loss_test.largest_through), format_bytes(loss_test.mtu),
                                     blocked_direction(*loss_test.full)));
  }
  const std::uint32_t sent = small.sent() + (loss_test.full ? loss_test.full->sent() : 0);
  const std::uint32_t lost = small.lost() + (loss_test.full ? loss_test.full->lost() : 0);
  if (lost == 0 && loss_test.full && loss_test.full->slowest > kSlowBurst) {
    const double bits = 8.0 * loss_test.mtu * loss_test.full->out.sent;
    return fault.because(
        ProbeFailure::SlowPath,
        fmt::format("{} datagrams sent afterwards all arrived, but at only {}: the path is slow, not dead", sent,
                    format_bit_rate(bits / to_seconds(loss_test.full->slowest))));
  }
  if (lost == 0) {
    return fault.because(fault.failure, fmt::format("{} datagrams sent afterwards all arrived, so the loss is rare, "
                                                    "has stopped, or affects only this transport",
                                                    sent));
  }
  return fault.because(ProbeFailure::PartialLoss,
                       fmt::format("{} of {} datagrams sent afterwards were lost ({}): a bad cable or optic, or "
                                   "congestion on a class without flow control",
                                   lost, sent, format_percent(static_cast<double>(lost) / sent)));
}

}  // namespace rdmatop::probes
