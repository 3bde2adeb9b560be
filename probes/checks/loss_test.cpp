#include "probes/checks/loss_test.hpp"

#include <fmt/core.h>

#include "core/units.hpp"
#include "probes/checks/checks.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::uint32_t kSmallestMtu = 256;

Checked<Tally> count_datagrams(const Path& path, std::uint32_t size, Side sender) {
  Link link(path, Transport::Ud);
  TRY(link.connect());
  Checked<Tally> tally = link.transfer({Operation::Send, size, kMaxMessagesAtOnce, sender});
  // Soft-RoCE fails or holds back a datagram that this host's own firewall drops.
  if (!tally && may_be_loss(tally.error())) return Tally{.sent = kMaxMessagesAtOnce};
  return tally;
}

Checked<Sounding> sound(const Path& path, std::uint32_t size) {
  const Tally out = TRY(count_datagrams(path, size, Side::Near));
  const Tally back = TRY(count_datagrams(path, size, Side::Far));
  return Sounding{out, back};
}

/// Under heavy random loss a whole burst can vanish by chance, so a pattern counts only if the rest mostly arrives.
bool is_mostly_through(const Tally& tally) { return 2 * tally.arrived >= tally.sent; }

bool loses_only_large(const Survey& survey) {
  return survey.full && survey.full->blocked() && is_mostly_through(survey.small.out) &&
         is_mostly_through(survey.small.back);
}

std::string_view blocked_direction(const Sounding& sounding) {
  if (sounding.out.arrived > 0) return "on the way back";
  return sounding.back.arrived > 0 ? "on the way out" : "in both directions";
}

}  // namespace

Checked<Survey> survey_path(const Path& path) {
  Survey survey{.mtu = path.mtu(), .largest_through = kSmallBytes};
  survey.small = TRY(sound(path, kSmallBytes));
  if (survey.small.blocked()) return survey;
  survey.full = TRY(sound(path, path.mtu()));
  for (std::uint32_t size = kSmallestMtu; loses_only_large(survey) && size < path.mtu(); size *= 2) {
    if (TRY(sound(path, size)).blocked()) break;
    survey.largest_through = size;
  }
  return survey;
}

bool may_be_loss(const Fault& fault) {
  return fault.cause == ProbeFailure::RetryExceeded || fault.cause == ProbeFailure::PartialLoss ||
         fault.cause == ProbeFailure::Timeout || fault.completion_status == IBV_WC_LOC_QP_OP_ERR;
}

Fault explain_loss(const Fault& fault, const Survey& survey) {
  const Sounding& small = survey.small;
  if (small.blocked() &&
      (small.lost() == small.sent() || is_mostly_through(small.out) || is_mostly_through(small.back))) {
    return fault.because(ProbeFailure::TotalLoss,
                         fmt::format("even small datagrams are all lost {}: a dead link, a filter, or a wrong VLAN, "
                                     "partition or GID",
                                     blocked_direction(small)));
  }
  if (loses_only_large(survey)) {
    return fault.because(
        ProbeFailure::LargePacketLoss,
        fmt::format("datagrams of {} get through, but those of {} are all lost {}: something on the "
                    "path has a smaller MTU than the two ports",
                    format_bytes(survey.largest_through), format_bytes(survey.mtu), blocked_direction(*survey.full)));
  }
  const std::uint32_t sent = small.sent() + (survey.full ? survey.full->sent() : 0);
  const std::uint32_t lost = small.lost() + (survey.full ? survey.full->lost() : 0);
  if (lost == 0) {
    return fault.because(fault.cause, fmt::format("{} datagrams sent afterwards all arrived, so the loss is rare, has "
                                                  "passed, or hits only this transport",
                                                  sent));
  }
  return fault.because(ProbeFailure::PartialLoss,
                       fmt::format("a count of datagrams afterwards lost {} of {} ({}): a bad cable or optic, or "
                                   "congestion on a class without flow control",
                                   lost, sent, format_percent(static_cast<double>(lost) / sent)));
}

}  // namespace rdmatop::probes
