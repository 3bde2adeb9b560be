#include "firmware/rdma/responder.hpp"

#include <cstring>

#include "firmware/rdma/fabric.hpp"
#include "firmware/rdma/registered_memory.hpp"
#include "firmware/rdma/work_queues.hpp"

namespace {

struct ReceiveWqe {
  u32 index;
  std::span<const u8> scatter_list;
};

ReceiveWqe take_receive(Ring& ring) {
  const u32 index = ring.counter++;
  return {index, {ring.entry(index), ring.stride()}};
}

// An SRQ is a linked list: the first 16 bytes of a WQE name the next.
ReceiveWqe take_shared_receive(Nic& nic, Srq& srq, u32 srq_number) {
  const u32 index = srq.next;
  const u8* wqe = srq.ring.entry(index);
  srq.next = load16(wqe + 2);
  ++srq.ring.counter;
  if (srq.ring.posted() < srq.limit) {
    srq.limit = 0;
    post_event(nic, kSrqLimit, 0, about(srq_number));
  }
  return {index, {wqe + 16, srq.ring.stride() - 16}};
}

CqeKind receive_kind(const Message& message, Outcome outcome) {
  if (outcome != kDone) return kReceiveFailed;
  if (message.opcode == kWriteImmediate) return kReceivedWrite;
  return message.opcode == kSendImmediate ? kReceivedImmediate : kReceivedSend;
}

// Consumes a receive request for a send, or for a write with an immediate.
Outcome receive(Nic& nic, QueuePair& qp, Srq* srq, Message& message) {
  constexpr u32 kNoUserIndex = 0xffffff, kDefaultPkey = 0xffff;
  const ReceiveWqe wqe = srq ? take_shared_receive(nic, *srq, message.srq) : take_receive(qp.receive);
  const u32 pd = srq ? srq->pd : GET(qpc, qp.qpc(), pd);
  const u32 header = qp.datagram() ? kGrhSize : 0;
  u32 flags_and_source = message.sender.service() == kQp1 ? 1 : message.sender.number;
  if (!nic.ethernet()) flags_and_source |= message.to.priority << 24;
  Outcome outcome = kDone;
  if (header && message.to.global) {
    alignas(8) u8 grh[kGrhSize] = {};
    flags_and_source |= 1 << 28 | write_grh(message.from, message.to, grh) << 24;
    outcome = scatter(nic, pd, wqe.scatter_list, grh);
  }
  if (nic.has(Defect::CorruptsData) && !message.data.empty()) message.data.back() ^= 1;
  if (outcome == kDone && message.sends()) outcome = scatter(nic, pd, wqe.scatter_list, message.data, header);

  const CqeKind kind = receive_kind(message, outcome);
  Cqe cqe = make_qp_cqe(qp, kind, wqe.index, header + message.data.size(), outcome);
  store16(&cqe[22], lid_of(message.from));
  store32(&cqe[24], flags_and_source);
  store32(&cqe[36], kind != kReceivedSend ? message.immediate : qp.service() == kQp1 ? kDefaultPkey : 0);
  if (nic.has(Defect::NamesWrongQp)) store32(&cqe[56], qp.number + 1);
  const bool xrc = srq && qp.service() == kXrc;
  if (xrc) store32(&cqe[32], srq->user_index == kNoUserIndex ? message.srq : srq->user_index);
  post_completion(nic, xrc ? srq->cq : GET(qpc, qp.qpc(), cqn_rcv), cqe, message.solicited || outcome != kDone);
  if (outcome == kDone) return kDone;

  COUNT(nic, qp, resp_cqe_error);
  if (outcome == kLocalLength) COUNT(nic, qp, resp_local_length_error);
  enter_error(nic, qp);
  return outcome == kLocalLength ? kRemoteInvalid : kRemoteOperation;
}

Outcome refuse(Nic& nic, QueuePair& qp, Outcome outcome) {
  if (outcome == kRemoteAccess) COUNT(nic, qp, resp_remote_access_errors);
  if (!qp.reliable()) return kLost;
  post_event(nic, outcome == kRemoteAccess ? kAccessError : kInvalidRequest, 0, about(qp.number));
  enter_error(nic, qp);
  return outcome;
}

bool accepts(Nic& nic, QueuePair& qp, Message& message) {
  QueuePair& sender = message.sender;
  if (qp.state() < kRtr || qp.state() == kError) return false;
  if (sender.datagram() ? !qp.datagram() : qp.service() != sender.service()) return false;
  if (qp.service() == kUd && message.to.qkey != GET(qpc, qp.qpc(), q_key)) return false;
  if (!qp.reliable() || GET(qpc, sender.qpc(), next_send_psn) == GET(qpc, qp.qpc(), next_rcv_psn)) return true;
  COUNT(nic, qp, out_of_sequence);
  COUNT(message.from, sender, packet_seq_err);
  return false;
}

// Null if it does not exist, or is in another XRC domain.
Srq* find_srq(Nic& nic, QueuePair& qp, u32 number) {
  const auto found = nic.srqs.find(number);
  if (found == nic.srqs.end()) return nullptr;
  return qp.service() != kXrc || found->second.xrcd == GET(qpc, qp.qpc(), xrcd) ? &found->second : nullptr;
}

u32 another_srq(Nic& nic, QueuePair& qp, u32 number) {
  for (const auto& [other, srq] : nic.srqs) {
    if (other != number && srq.xrcd == GET(qpc, qp.qpc(), xrcd) && srq.ring.posted()) return other;
  }
  return number;
}

Outcome access_memory(Nic& nic, QueuePair& qp, u32 pd, Message& message) {
  const auto access = [&](std::span<u8> data, Access kind) {
    return transfer(nic, pd, message.rkey, message.remote_address, data, kind);
  };
  if (message.writes()) {
    if (!GET(qpc, qp.qpc(), rwe) || !access(message.data, Access::RemoteWrite)) return kRemoteAccess;
    COUNT(nic, qp, rx_write_requests);
  } else if (message.opcode == kRead) {
    if (!GET(qpc, qp.qpc(), rre) || !access(message.data, Access::RemoteRead)) return kRemoteAccess;
    COUNT(nic, qp, rx_read_requests);
  } else if (message.atomic()) {
    u64 old = 0;
    if (message.remote_address % sizeof old || message.data.size() != sizeof old) return kRemoteInvalid;
    if (!GET(qpc, qp.qpc(), rae) || !access(message.data, Access::AtomicRead)) return kRemoteAccess;
    std::memcpy(&old, message.data.data(), sizeof old);
    u64 value = message.opcode == kFetchAdd ? old + message.operand : old == message.compare ? message.operand : old;
    access({reinterpret_cast<u8*>(&value), sizeof value}, Access::AtomicWrite);
    COUNT(nic, qp, rx_atomic_requests);
  }
  return kDone;
}

}  // namespace

Outcome respond(Nic& nic, Message& message) {
  QueuePair* found = nic.find_qp(message.to.qp);
  if (!found || !accepts(nic, *found, message)) return kLost;
  QueuePair& qp = *found;

  Srq* srq = nullptr;
  if (qp.uses_srq()) {
    if (qp.service() != kXrc) message.srq = GET(qpc, qp.qpc(), srqn_rmpn_xrqn);
    if (qp.service() == kXrc && nic.has(Defect::MixesUpSrqs)) message.srq = another_srq(nic, qp, message.srq);
    srq = find_srq(nic, qp, message.srq);
    if (!srq) return refuse(nic, qp, kRemoteInvalid);
  }
  const bool consumes = message.sends() || message.opcode == kWriteImmediate;
  if (consumes && (!(srq ? srq->ring : qp.receive).posted() || nic.has(Defect::FindsNoReceive))) {
    COUNT(nic, qp, out_of_buffer);
    return kNotReady;
  }

  const u32 pd = srq && qp.service() == kXrc ? srq->pd : GET(qpc, qp.qpc(), pd);
  if (const Outcome outcome = access_memory(nic, qp, pd, message); outcome != kDone) return refuse(nic, qp, outcome);
  if (!qp.datagram()) PUT(qpc, qp.qpc(), next_rcv_psn, GET(qpc, message.sender.qpc(), next_send_psn) + message.packets);
  return consumes ? receive(nic, qp, srq, message) : kDone;
}
