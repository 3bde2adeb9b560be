#include "probes/endpoint/flow_counter.hpp"

#include "probes/endpoint/poll_timer.hpp"
#include "probes/protocol/endpoint.hpp"

namespace rdmatop::probes {
namespace {

/// A receive has its QP's position for an id. The opcode of a failed completion is undefined.
constexpr std::uint64_t kFlowSendId = UINT64_MAX;
constexpr std::uint32_t kSmallestMtu = 256, kLargestMtu = 4096;

}  // namespace

Checked<> FlowCounter::check_ready() {
  if (resources_.transport() != Transport::Ud || !resources_.can_send())
    return bad_request("there are no connected UD QPs");
  for (std::vector<std::uint32_t>* each : {&counts_.small, &counts_.full, &posted_})
    each->resize(resources_.qp_count());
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
    if (completion->wr_id >= posted_.size()) continue;
    if (completion->status != IBV_WC_SUCCESS) return resources_.completion_failed("receiving a datagram", *completion);
    --posted_[completion->wr_id];
    ++arrived_;
    ++(completion->byte_len < kGrhBytes + kSmallestMtu ? counts_.small : counts_.full)[completion->wr_id];
  }
  return interruption();
}

Checked<> FlowCounter::send(std::uint32_t size, std::uint32_t each) {
  TRY(check_ready());
  if (size > kLargestMtu || each > kMaxDatagramsOfFlowAtOnce) return bad_request("too many datagrams, or too large");
  for (std::uint32_t round = 0; round < each && sending_ <= resources_.qp_count(); ++round) {
    for (std::uint32_t qp = 0; qp < resources_.qp_count(); ++qp, ++sending_)
      TRY(resources_.post({.id = kFlowSendId, .buffer = resources_.scratch().last(size), .from_qp = qp, .to_qp = qp}));
    TRY(poll_until([&] { return sending_ == 0; }));
  }
  return Done{};
}

Checked<FlowCounts> FlowCounter::count(std::uint32_t expected) {
  TRY(check_ready());
  TRY(poll_until([&] { return arrived_ >= expected; }));
  for (std::uint32_t qp = 0; qp < posted_.size(); ++qp) {
    for (; posted_[qp] < kMaxDatagramsOfFlowAtOnce; ++posted_[qp])
      TRY(resources_.post_receive(qp, qp, resources_.scratch().first(kGrhBytes + kLargestMtu)));
  }
  return counts_;
}

}  // namespace rdmatop::probes
