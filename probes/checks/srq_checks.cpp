// The checks of shared receive queues: plain ones, and XRC's.
#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "probes/checks/checks.hpp"

namespace rdmatop::probes {
namespace {

Fault wrong_behaviour(std::string step, std::string detail, PathEnd end = PathEnd::Far) {
  return {.failure = ProbeFailure::WrongBehaviour,
          .step = std::move(step),
          .detail = std::move(detail),
          .at_far_end = end == PathEnd::Far};
}

/// Sends a message that must fail, and returns how it did.
Fault send_expecting_failure(Connection& connection, const Target& target, const std::string& what) {
  const Checked<> sent =
      connection.ask(PathEnd::Near, Transmit{connection.new_burst(Operation::Send, kSmallBytes, 1), target});
  return sent ? wrong_behaviour(what, what + " succeeded") : sent.error();
}

Checked<Count> expect_arrivals(Connection& connection, const Burst& burst, std::uint8_t process,
                               PathEnd end = PathEnd::Far) {
  const Count arrived = TRY(connection.ask(end, Collect{}, process));
  if (arrived.value == burst.count) return arrived;
  return wrong_behaviour(
      "send", fmt::format("{} of {} acknowledged messages reached their SRQ", arrived.value, burst.count), end);
}

}  // namespace

Checked<> check_shared_receive(Connection& connection, CheckOutput& output) {
  TRY(check_operation(connection, output, Operation::Send, PathEnd::Near));
  output.detail = fmt::format("{} shared one SRQ; {}", count_of(connection.qps(), "QP"), output.detail);
  return Done{};
}

Checked<> check_limit_event(Connection& connection, CheckOutput& output) {
  constexpr std::uint32_t kPosted = 8, kLimit = 4;
  const Burst burst = connection.new_burst(Operation::Send, kSmallBytes, kPosted);
  TRY(connection.ask(PathEnd::Far, Prepare{burst}));
  TRY(connection.ask(PathEnd::Far, ArmLimit{kLimit}));
  const std::uint32_t early = TRY(connection.ask(PathEnd::Far, TakeLimitEvents{.wait = false})).value;
  if (early > 0) return wrong_behaviour("SRQ limit", "the limit event came while the SRQ was still full");
  TRY(connection.ask(PathEnd::Near, Transmit{burst, connection.opened(PathEnd::Far).targets[0]}));
  TRY(expect_arrivals(connection, burst, 0));
  const std::uint32_t events = TRY(connection.ask(PathEnd::Far, TakeLimitEvents{})).value;
  output.detail = fmt::format("{} as the SRQ fell from {} receives to below its limit of {}",
                              count_of(events, "limit event"), kPosted, kLimit);
  if (events != 1) return wrong_behaviour("SRQ limit", output.detail + "; expected one");
  return Done{};
}

Checked<> check_rnr(Connection& connection, CheckOutput& output) {
  const Fault refusal =
      send_expecting_failure(connection, connection.opened(PathEnd::Far).targets[0], "a send to an empty SRQ");
  if (refusal.failure != ProbeFailure::ReceiverNotReady) return refusal;
  output.detail = "the SRQ was left empty, and as expected, " + refusal.detail;
  return Done{};
}

Checked<> check_xrc_domain(Connection& connection, CheckOutput& output) {
  const std::vector<Target>& targets = connection.opened(PathEnd::Far).targets;
  std::vector<std::string> members;
  members.reserve(targets.size());
  for (const Target& target : targets)
    members.push_back(fmt::format("pid {} has SRQ {}", target.pid, target.srq_number));
  output.detail = "one XRCD at each end, shared through a file; at the far end " + join(members, ", ");
  output.figures = {{"receiving_processes", targets.size()}};
  if (targets[0].srq_number == targets[1].srq_number) return wrong_behaviour("ibv_get_srq_num", output.detail);
  return Done{};
}

Checked<> check_open_qp(Connection& connection, CheckOutput& output) {
  for (const PathEnd end : {PathEnd::Near, PathEnd::Far}) {
    for (std::uint8_t process = 1; process <= kXrcReceivers; ++process) {
      TRY(connection.ask(end, OpenTarget{connection.opened(end).receivers[0]}, process));
    }
  }
  output.detail =
      fmt::format("each receiving process opened its end's TGT QP ({} here, {} there)",
                  connection.opened(PathEnd::Near).receivers[0], connection.opened(PathEnd::Far).receivers[0]);
  return Done{};
}

/// Both SRQs have receives posted whenever either is sent to, so that a stray message has somewhere to land.
Checked<> check_srq_routing(Connection& connection, CheckOutput& output) {
  static_assert(kXrcReceivers == 2);
  constexpr std::uint32_t kEach = 4;
  const std::vector<Target>& targets = connection.opened(PathEnd::Far).targets;
  const std::array bursts{connection.new_burst(Operation::Send, kSmallBytes, kEach),
                          connection.new_burst(Operation::Send, kSmallBytes, kEach),
                          connection.new_burst(Operation::Send, kSmallBytes, kEach)};
  TRY(connection.ask(PathEnd::Far, Prepare{bursts[0]}, 1));
  for (std::size_t turn = 0; turn < bursts.size(); ++turn) {
    const std::size_t named = turn % 2, other = 1 - named;
    const bool watched = turn + 1 < bursts.size();
    if (watched) TRY(connection.ask(PathEnd::Far, Prepare{bursts[turn + 1]}, other + 1));
    TRY(connection.ask(PathEnd::Near, Transmit{bursts[turn], targets[named]}));
    const Checked<Count> arrived = expect_arrivals(connection, bursts[turn], named + 1);
    const Checked<Count> stray = watched ? connection.ask(PathEnd::Far, Collect{.wait = false}, other + 1) : Count{};
    if (stray ? stray->value > 0 : stray.error().failure == ProbeFailure::DataCorrupt) {
      return wrong_behaviour("send", fmt::format("a message for SRQ {} arrived at SRQ {}", targets[named].srq_number,
                                                 targets[other].srq_number));
    }
    if (!stray) return stray.error();
    if (!arrived) return arrived.error();
  }
  output.detail =
      fmt::format("from INI QP {} through TGT QP {}, each message reached the SRQ named and no other",
                  connection.opened(PathEnd::Near).senders[0], connection.opened(PathEnd::Far).receivers[0]);
  return Done{};
}

Checked<> check_bad_srq_number(Connection& connection, CheckOutput& output) {
  constexpr std::uint32_t kSrqNumberMask = 0xffffff;
  const std::vector<Target>& targets = connection.opened(PathEnd::Far).targets;
  // Far from the numbers in use. If it is a job's SRQ, that is in another XRCD and refuses the message.
  Target nowhere = targets[0];
  nowhere.srq_number = (nowhere.srq_number ^ 0x5a0000) & kSrqNumberMask;
  for (std::uint8_t process = 1; process <= kXrcReceivers; ++process) {
    TRY(connection.ask(PathEnd::Far, Prepare{connection.new_burst(Operation::Send, kSmallBytes, 1)}, process));
  }
  const Fault refusal = send_expecting_failure(connection, nowhere, "a send to an SRQ that does not exist");
  // No specification says which status it is.
  if (refusal.completion_status == 0) return refusal;
  for (std::uint8_t process = 1; process <= kXrcReceivers; ++process) {
    const Checked<Count> stray = connection.ask(PathEnd::Far, Collect{.wait = false}, process);
    if (!stray && stray.error().failure == ProbeFailure::DataCorrupt)
      return wrong_behaviour("send", "the refused message was delivered");
  }
  output.detail = fmt::format("SRQ {} does not exist, and as expected, {}", nowhere.srq_number, refusal.detail);
  return Done{};
}

/// The count is true only if every receiving process is reached through its end's one TGT QP.
Checked<> check_qp_count(Connection& connection, CheckOutput& output) {
  for (const PathEnd receiver : {PathEnd::Far, PathEnd::Near}) {
    const Opened& opened = connection.opened(receiver);
    for (std::uint8_t process = 1; process <= kXrcReceivers; ++process) {
      const Burst burst = connection.new_burst(Operation::Send, kSmallBytes, 1);
      TRY(connection.ask(receiver, Prepare{burst}, process));
      TRY(connection.ask(opposite(receiver), Transmit{burst, opened.targets[process - 1]}));
      const std::uint32_t qpn = TRY(expect_arrivals(connection, burst, process, receiver)).qpn;
      if (qpn == opened.receivers[0] || qpn == 0) continue;  // 0: the provider does not name the QP.
      return wrong_behaviour(
          "send", fmt::format("a message arrived through QP {}, not through TGT QP {}", qpn, opened.receivers[0]),
          receiver);
    }
  }
  const Opened& near = connection.opened(PathEnd::Near);
  const std::size_t used = near.senders.size() + near.receivers.size();
  const std::size_t reached = connection.opened(PathEnd::Far).targets.size();
  // With RC, each end's sender would need a QP for every receiving process, and each of those a QP for it.
  const std::size_t with_rc = reached + near.targets.size();
  output.figures = {{"qps_used", used}, {"qps_with_rc", with_rc}};
  output.detail = fmt::format("{} at each end served {} receiving processes each way; RC would have needed {}",
                              count_of(used, "QP"), reached, with_rc);
  return Done{};
}

}  // namespace rdmatop::probes
