// A message moves whole, from one NIC's memory to another's. Its packets are only counted.
#pragma once

#include "firmware/events.hpp"
#include "firmware/nic.hpp"

enum WqeOpcode {
  kNop,
  kWrite = 8,
  kWriteImmediate,
  kSend,
  kSendImmediate,
  kRead = 0x10,
  kCompareSwap,
  kFetchAdd,
};

/// Success, a reason to try again, or a CQE's syndrome over the vendor syndrome that public bug reports show with it.
enum Outcome : u16 {
  kDone,
  kLost,
  kNotReady,
  kLocalLength = 0x0168,
  kLocalOperation = 0x0268,
  kLocalProtection = 0x0451,
  kFlushed = 0x05f9,
  kRemoteInvalid = 0x128a,
  kRemoteAccess = 0x1388,
  kRemoteOperation = 0x1489,
  kRetriesExceeded = 0x1581,
  kRnrRetriesExceeded = 0x1687,
};

struct Address {
  bool global;
  u32 lid, source_index, priority, traffic_class, flow_label, qp, qkey;
  Gid gid;
};

struct Message {
  Nic& from;
  QueuePair& sender;
  unsigned opcode = kNop;
  bool solicited = false;
  u32 immediate = 0, srq = 0, rkey = 0, packets = 1;
  u64 remote_address = 0, operand = 0, compare = 0;
  Address to{};
  Bytes data;

  bool sends() const { return opcode == kSend || opcode == kSendImmediate; }
  bool writes() const { return opcode == kWrite || opcode == kWriteImmediate; }
  bool atomic() const { return opcode == kCompareSwap || opcode == kFetchAdd; }
  bool fetches() const { return opcode == kRead || atomic(); }
};

#define COUNT(nic, qp, name) \
  add((nic).counter_set(GET(qpc, (qp).qpc(), counter_set_id)), FIELD(query_q_counter_out, name))

inline Cqe make_qp_cqe(QueuePair& qp, CqeKind kind, u32 wqe_index, u32 size, Outcome outcome, unsigned opcode = 0) {
  Cqe cqe = make_cqe(kind, wqe_index, size);
  store32(&cqe[32], GET(qpc, qp.qpc(), user_index));
  store32(&cqe[56], opcode << 24 | qp.number);
  cqe[54] = outcome & 0xff;
  cqe[55] = outcome >> 8;
  return cqe;
}
