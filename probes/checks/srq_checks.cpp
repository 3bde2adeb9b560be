// The checks of shared receive queues: plain ones, and XRC's.
#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "probes/checks/checks.hpp"

namespace rdmatop::probes {
namespace {

Fault misbehaved(std::string step, std::string detail) {
  return {
      .cause = ProbeFailure::WrongBehaviour, .step = std::move(step), .detail = std::move(detail), .at_far_end = true};
}

struct Provoked {
  Fault fault;
};

/// Sends a message that must fail.
Checked<Provoked> provoke(Link& link, const Target& target, const std::string& what) {
  const Checked<> sent = link.ask(Side::Near, Transmit{link.new_burst(Operation::Send, kSmallBytes, 1), target});
  if (sent) return misbehaved(what, what + " succeeded");
  return Provoked{sent.error()};
}

Checked<> expect_arrivals(Link& link, const Burst& burst, std::uint8_t process) {
  const std::uint32_t arrived = TRY(link.ask(Side::Far, Collect{}, process)).value;
  if (arrived == burst.count) return Done{};
  return misbehaved("send", fmt::format("{} of {} acknowledged messages reached their SRQ", arrived, burst.count));
}

}  // namespace

Checked<> check_shared_receive(Link& link, Evidence& evidence) {
  TRY(check_operation(link, evidence, Operation::Send, Side::Near));
  evidence.detail = fmt::format("{} drew on one SRQ; {}", count_of(link.qps(), "QP"), evidence.detail);
  return Done{};
}

Checked<> check_limit_event(Link& link, Evidence& evidence) {
  constexpr std::uint32_t kPosted = 8, kLimit = 4;
  const Burst burst = link.new_burst(Operation::Send, kSmallBytes, kPosted);
  TRY(link.ask(Side::Far, Prepare{burst}));
  TRY(link.ask(Side::Far, ArmLimit{kLimit}));
  const std::uint32_t early = TRY(link.ask(Side::Far, TakeLimitEvents{.wait = false})).value;
  if (early > 0) return misbehaved("SRQ limit", "the limit event came while the SRQ was still full");
  TRY(link.ask(Side::Near, Transmit{burst, link.opened(Side::Far).targets[0]}));
  TRY(expect_arrivals(link, burst, 0));
  const std::uint32_t events = TRY(link.ask(Side::Far, TakeLimitEvents{})).value;
  evidence.detail = fmt::format("{} as the SRQ ran from {} receives to below its limit of {}",
                                count_of(events, "limit event"), kPosted, kLimit);
  if (events != 1) return misbehaved("SRQ limit", evidence.detail + ", where one is due");
  return Done{};
}

Checked<> check_rnr(Link& link, Evidence& evidence) {
  const Fault refusal = TRY(provoke(link, link.opened(Side::Far).targets[0], "a send to an empty SRQ")).fault;
  if (refusal.cause != ProbeFailure::ReceiverNotReady) return refusal;
  evidence.detail = "the SRQ was left empty, and as it should, " + refusal.detail;
  return Done{};
}

Checked<> check_xrc_domain(Link& link, Evidence& evidence) {
  const std::vector<Target>& targets = link.opened(Side::Far).targets;
  std::vector<std::string> members;
  members.reserve(targets.size());
  for (const Target& target : targets)
    members.push_back(fmt::format("pid {} has SRQ {}", target.pid, target.srq_number));
  evidence.detail = "one XRCD at each end, shared through a file; at the far end " + join(members, ", ");
  evidence.figures = {{"receiving_processes", targets.size()}};
  if (targets[0].srq_number == targets[1].srq_number) return misbehaved("ibv_get_srq_num", evidence.detail);
  return Done{};
}

Checked<> check_open_qp(Link& link, Evidence& evidence) {
  for (const Side side : {Side::Near, Side::Far}) {
    for (std::uint8_t process = 1; process <= kXrcReceivers; ++process) {
      TRY(link.ask(side, OpenTarget{link.opened(side).receivers[0]}, process));
    }
  }
  evidence.detail = fmt::format("each receiving process opened its end's TGT QP ({} here, {} there)",
                                link.opened(Side::Near).receivers[0], link.opened(Side::Far).receivers[0]);
  return Done{};
}

/// Both SRQs have receives posted whenever either is sent to, so that a stray message has somewhere to land.
Checked<> check_srq_routing(Link& link, Evidence& evidence) {
  static_assert(kXrcReceivers == 2);
  constexpr std::uint32_t kEach = 4;
  const std::vector<Target>& targets = link.opened(Side::Far).targets;
  const std::array bursts{link.new_burst(Operation::Send, kSmallBytes, kEach),
                          link.new_burst(Operation::Send, kSmallBytes, kEach),
                          link.new_burst(Operation::Send, kSmallBytes, kEach)};
  TRY(link.ask(Side::Far, Prepare{bursts[0]}, 1));
  for (std::size_t turn = 0; turn < bursts.size(); ++turn) {
    const std::size_t named = turn % 2, other = 1 - named;
    const bool watched = turn + 1 < bursts.size();
    if (watched) TRY(link.ask(Side::Far, Prepare{bursts[turn + 1]}, other + 1));
    TRY(link.ask(Side::Near, Transmit{bursts[turn], targets[named]}));
    const Checked<> arrived = expect_arrivals(link, bursts[turn], named + 1);
    const Checked<Count> stray = watched ? link.ask(Side::Far, Collect{.wait = false}, other + 1) : Count{};
    if (stray ? stray->value > 0 : stray.error().cause == ProbeFailure::DataCorrupt) {
      return misbehaved("send", fmt::format("a message for SRQ {} arrived at SRQ {}", targets[named].srq_number,
                                            targets[other].srq_number));
    }
    if (!stray) return stray.error();
    if (!arrived) return arrived.error();
  }
  evidence.detail = fmt::format("from INI QP {} through TGT QP {}, each message reached the SRQ named and no other",
                                link.opened(Side::Near).senders[0], link.opened(Side::Far).receivers[0]);
  return Done{};
}

Checked<> check_bad_srq_number(Link& link, Evidence& evidence) {
  constexpr std::uint32_t kSrqNumberMask = 0xffffff;
  const std::vector<Target>& targets = link.opened(Side::Far).targets;
  // Far from the numbers in use. Even a job's SRQ would refuse the message, being in another domain.
  Target nowhere = targets[0];
  nowhere.srq_number = (nowhere.srq_number ^ 0x5a0000) & kSrqNumberMask;
  for (std::uint8_t process = 1; process <= kXrcReceivers; ++process) {
    TRY(link.ask(Side::Far, Prepare{link.new_burst(Operation::Send, kSmallBytes, 1)}, process));
  }
  const Fault refusal = TRY(provoke(link, nowhere, "a send to an SRQ that does not exist")).fault;
  // No specification says which status it is.
  if (refusal.completion_status == 0) return refusal;
  for (std::uint8_t process = 1; process <= kXrcReceivers; ++process) {
    const Checked<Count> stray = link.ask(Side::Far, Collect{.wait = false}, process);
    if (!stray && stray.error().cause == ProbeFailure::DataCorrupt)
      return misbehaved("send", "the refused message was delivered");
  }
  evidence.detail = fmt::format("SRQ {} does not exist, and as it should, {}", nowhere.srq_number, refusal.detail);
  return Done{};
}

Checked<> check_qp_count(Link& link, Evidence& evidence) {
  const Opened& near = link.opened(Side::Near);
  const std::size_t used = near.senders.size() + near.receivers.size();
  const std::size_t reached = link.opened(Side::Far).targets.size();
  // With RC, each end's sender would need a QP for every receiving process, and each of those a QP for it.
  const std::size_t with_rc = reached + near.targets.size();
  evidence.figures = {{"qps_used", used}, {"qps_with_rc", with_rc}};
  evidence.detail = fmt::format("{} at each end served {} receiving processes each way; RC would have needed {}",
                                count_of(used, "QP"), reached, with_rc);
  return Done{};
}

}  // namespace rdmatop::probes
