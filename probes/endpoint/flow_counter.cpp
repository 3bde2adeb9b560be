#include "probes/endpoint/flow_counter.hpp"

#include "probes/endpoint/poll_timer.hpp"
#include "probes/protocol/endpoint.hpp"

namespace rdmatop::probes {
namespace {

/// A receive has its QP's position for an id. The opcode of a failed completion is undefined.
constexpr std::uint64_t kFlowSendId = UINT64_MAX;
constexpr std::uint32_t kSmallDatagramBytes = 64, kLargestMtu = 4096;
static_assert(2 * kDatagramsInFlow <= kMaxMessagesAtOnce, "a QP's share of the CQ holds its sends and its receives");

}  // namespace

Checked<> FlowCounter::get_ready() {
  if (resources_.transport() != Transport::Ud || !resources_.can_send())
    return bad_request("there are no connected UD QPs");
  if (!counts_.small.empty()) return Done{};
  counts_.small = counts_.full = std::vector<std::uint32_t>(resources_.qp_count());
  for (std::uint32_t i = 0; i < kDatagramsInFlow * resources_.qp_count(); ++i) {
    const std::uint32_t qp = i % resources_.qp_count();
    TRY(resources_.post_receive(qp, qp, resources_.scratch().first(kGrhBytes + kLargestMtu)));
  }
  return Done{};
}

template <class IsDone>
Checked<> FlowCounter::poll_until(IsDone is_done) {
  PollTimer timer(kLossTimeout);
  while (!stop_.raised()) {
    const std::optional<ibv_wc> completion = TRY(resources_.poll());
    if (!completion && (is_done() || !timer.keep_waiting())) return Done{};
    if (!completion) continue;
    timer.restart();
    // A send that fails is a datagram that does not arrive.
    if (completion->wr_id == kFlowSendId) --sending_;
    if (completion->wr_id >= counts_.small.size()) continue;
    if (completion->status != IBV_WC_SUCCESS) return resources_.completion_failed("receiving a datagram", *completion);
    ++arrived_;
    ++(completion->byte_len > kGrhBytes + kSmallDatagramBytes ? counts_.full : counts_.small)[completion->wr_id];
  }
  return interruption();
}

Checked<> FlowCounter::send(std::uint32_t full_size) {
  TRY(get_ready());
  if (full_size > kLargestMtu) return bad_request("the datagrams are too large");
  // It gives up if the sends stop completing, as on a port that is paused.
  for (std::uint32_t sent = 0; sent < kDatagramsInFlow && sending_ <= resources_.qp_count(); ++sent) {
    const Bytes payload = resources_.scratch().last(sent < kSmallDatagramsInFlow ? kSmallDatagramBytes : full_size);
    for (std::uint32_t qp = 0; qp < resources_.qp_count(); ++qp, ++sending_)
      TRY(resources_.post({.id = kFlowSendId, .buffer = payload, .from_qp = qp, .to_qp = qp}));
    TRY(poll_until([&] { return sending_ == 0; }));
  }
  return Done{};
}

Checked<FlowCounts> FlowCounter::count(bool wait) {
  TRY(get_ready());
  TRY(poll_until([&] { return !wait || arrived_ == kDatagramsInFlow * resources_.qp_count(); }));
  return counts_;
}

}  // namespace rdmatop::probes
