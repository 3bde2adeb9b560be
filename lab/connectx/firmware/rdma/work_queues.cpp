#include "firmware/rdma/work_queues.hpp"

#include "firmware/rdma/fabric.hpp"
#include "firmware/rdma/requester.hpp"

namespace {

void wait_for_ack_timeout(QueuePair& qp) {
  const unsigned exponent = GET(qpc, qp.qpc(), primary_address_path.ack_timeout);
  qp.retry_at = exponent ? now + (4096ULL << exponent) / 1000 : ~0ULL;
  ++qp.timeouts;
}

void wait_for_receiver(QueuePair& qp, QueuePair& receiver) {
  const unsigned timer = GET(qpc, receiver.qpc(), min_rnr_nak);
  const unsigned code = timer ? timer : 32;  // 0 is the longest wait.
  qp.retry_at = now + ((code % 2 ? 15 : 10) << code / 2);
  qp.timeouts = 0;
}

/// Nothing if the request is to be tried again.
std::optional<Outcome> attempt(Nic& nic, QueuePair& qp, const SendWqe& wqe, Message& message) {
  constexpr unsigned kForever = 7;
  if (qp.state() == kError) return kFlushed;
  if (qp.timeouts) COUNT(nic, qp, local_ack_timeout_err);
  if (qp.timeouts > GET(qpc, qp.qpc(), retry_count)) return kRetriesExceeded;
  const Outcome outcome = request(wqe, message);
  if (outcome == kLost) {
    wait_for_ack_timeout(qp);
  } else if (outcome == kNotReady) {
    COUNT(nic, qp, rnr_nak_retry_err);
    const unsigned allowed = GET(qpc, qp.qpc(), rnr_retry);
    if (allowed != kForever && ++qp.rnr_naks > allowed) return kRnrRetriesExceeded;
    wait_for_receiver(qp, *route(nic, message.to)->find_qp(message.to.qp));
  } else {
    return outcome;
  }
  return std::nullopt;
}

void complete_send(Nic& nic, QueuePair& qp, const SendWqe& wqe, u32 size, Outcome outcome) {
  const bool failed = outcome != kDone;
  const Cqe cqe = make_qp_cqe(qp, failed ? kSendFailed : kSent, qp.send.counter, size, outcome, wqe.opcode());
  qp.send.counter += wqe.blocks;
  qp.forget_retries();
  if (failed) COUNT(nic, qp, req_cqe_error);
  if (outcome == kFlushed) COUNT(nic, qp, req_cqe_flush_error);
  if (outcome == kRetriesExceeded) COUNT(nic, qp, req_transport_retries_exceeded);
  if (outcome == kRemoteAccess) COUNT(nic, qp, req_remote_access_errors);
  if (outcome == kRemoteInvalid) COUNT(nic, qp, req_remote_invalid_request);
  if (failed || wqe.signaled()) post_completion(nic, GET(qpc, qp.qpc(), cqn_snd), cqe, failed);
  if (failed) enter_error(nic, qp);
}

bool run_send_queue(Nic& nic, QueuePair& qp) {
  constexpr int kMaxAtOnce = 64;  // A QP that is refilled as fast as it drains must not starve the others.
  int completed = 0;
  while ((qp.state() == kRts || qp.state() == kError) && qp.send.posted()) {
    const bool due = qp.state() == kError || now >= qp.retry_at;
    if (!due) break;
    const SendWqe wqe = qp.send.next_send();
    Message message{nic, qp};
    const std::optional<Outcome> outcome = attempt(nic, qp, wqe, message);
    if (outcome) complete_send(nic, qp, wqe, message.data.size(), *outcome);
    if (!outcome || ++completed == kMaxAtOnce) {
      nic.watched_qps.insert(qp.number);
      break;
    }
  }
  return completed > 0;
}

void flush_receive_queue(Nic& nic, QueuePair& qp) {
  while (qp.receive.posted()) {
    post_completion(nic, GET(qpc, qp.qpc(), cqn_rcv),
                    make_qp_cqe(qp, kReceiveFailed, qp.receive.counter++, 0, kFlushed), true);
    COUNT(nic, qp, resp_cqe_error);
    COUNT(nic, qp, resp_cqe_flush_error);
  }
}

// Send doorbells overwrite each other, so one says only that some QP of its UAR page has work.
bool take_send_doorbells(Nic& nic, u32 uar) {
  u32 rung = 0;
  for (unsigned offset = 0x800; offset < kPageSize; offset += 0x100)
    rung |= take32(nic.bar + uar * kPageSize + offset + 4);
  return rung != 0;
}

}  // namespace

void enter_error(Nic& nic, QueuePair& qp) {
  if (qp.state() == kError) return;
  PUT(qpc, qp.qpc(), state, kError);
  nic.watched_qps.insert(qp.number);
  if (qp.uses_srq() && qp.service() != kXrc) post_event(nic, kLastWqe, 0, about(qp.number));
}

bool poll_qps(Nic& nic) {
  bool busy = false;
  for (const auto& [uar, numbers] : nic.qps_by_uar) {
    if (!take_send_doorbells(nic, uar)) continue;
    for (const u32 number : numbers) busy |= run_send_queue(nic, nic.qps.at(number));
  }
  std::erase_if(nic.watched_qps, [&](u32 number) {
    QueuePair& qp = nic.qps.at(number);
    busy |= run_send_queue(nic, qp);
    if (qp.state() == kError) flush_receive_queue(nic, qp);
    return qp.state() != kError && !qp.send.posted();
  });
  return busy;
}
