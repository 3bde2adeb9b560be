// What the driver creates in a NIC.
#pragma once

#include <array>
#include <map>
#include <set>
#include <vector>

#include "firmware/fields.hpp"

using Bytes = std::vector<u8>;
using Gid = std::array<u8, 16>;

/// The guest's physical memory. DMA addresses are offsets in it.
inline u8* memory;

/// Memory that the driver described by a list of pages.
struct Buffer {
  std::vector<u64> pages;
  unsigned page_shift = 12;
  u64 offset = 0;

  u64 offset_in_page(u64 byte) const { return (offset + byte) & ((1ULL << page_shift) - 1); }
  u64 left_in_page(u64 byte) const { return (1ULL << page_shift) - offset_in_page(byte); }
  u8* at(u64 byte) const { return memory + pages.at((offset + byte) >> page_shift) + offset_in_page(byte); }
};

/// One send request, copied out of its queue, where it may wrap.
struct SendWqe {
  static constexpr std::size_t kBlockSize = 64;

  alignas(8) std::array<u8, 1024> bytes;
  std::size_t size, blocks;

  const u8* begin() const { return bytes.data(); }
  const u8* end() const { return bytes.data() + size; }
  u8 opcode() const { return bytes[3]; }
  bool solicited() const { return bytes[11] & 2; }
  bool signaled() const { return bytes[11] & 8; }
};

struct Ring {
  Buffer buffer;
  unsigned log_size = 0, log_stride = 6;
  u8* record = nullptr;  ///< The doorbell record, in which software counts its entries.
  u32 counter = 0;       ///< The entries that the NIC has consumed or produced.

  std::size_t stride() const { return std::size_t{1} << log_stride; }
  u8* entry(u32 index) const { return buffer.at((index & ((1U << log_size) - 1)) * stride()); }
  u16 posted() const { return record ? load32(record) - counter : 0; }
  SendWqe next_send() const;
};

struct EventQueue {
  Ring ring;
  u64 types;
  unsigned vector;
};

struct CompletionQueue {
  Bytes context;
  Ring ring;
  u32 solicited = 0;  ///< The counter after the last solicited or failed completion.
  bool overrun = false;
};

/// A plain SRQ, which the firmware calls an RMP, or an XRC SRQ.
struct Srq {
  Bytes context;
  Ring ring;
  u32 pd = 0, xrcd = 0, cq = 0, user_index = 0, limit = 0, next = 0;
};

struct MemoryKey {
  Bytes context;
  Buffer buffer;
};

enum QpState { kReset, kInit, kRtr, kRts, kSqError, kSqDrained, kError };
enum Service { kRc, kUc, kUd, kXrc, kQp0 = 7, kQp1 = 8 };

struct QueuePair {
  u32 number;
  Bytes created, context;
  Ring send, receive;
  u64 retry_at = 0;
  unsigned timeouts = 0, rnr_naks = 0;

  u8* qpc() { return context.data(); }
  unsigned state() { return GET(qpc, qpc(), state); }
  unsigned service() { return GET(qpc, qpc(), st); }
  bool datagram() { return service() == kUd || service() == kQp0 || service() == kQp1; }
  bool reliable() { return service() == kRc || service() == kXrc; }
  bool uses_srq() { return GET(qpc, qpc(), rq_type) == 1; }
  void forget_retries() { retry_at = timeouts = rnr_naks = 0; }
};

/// An SQ or an RQ of the netdev.
struct EthernetQueue {
  Bytes context;
  Ring ring;
  u32 cq;
  bool ready = false;
};

/// All that a reset destroys.
struct Objects {
  std::map<u32, EventQueue> eqs;
  std::map<u32, CompletionQueue> cqs;
  std::map<u32, Srq> srqs;
  std::map<u32, MemoryKey> keys;
  std::map<u32, QueuePair> qps;
  std::map<u32, EthernetQueue> sqs, rqs;
  std::map<u32, std::set<u32>> numbers;     ///< In use, by the opcode that creates them.
  std::map<u32, std::set<u32>> qps_by_uar;  ///< QPs that can send.
  std::set<u32> watched_qps;                ///< Waiting to retry, or flushing.
  std::set<u32> watched_cqs;                ///< With completions that software has not consumed.
  std::map<u32, Bytes> roce_addresses;
  std::map<Gid, std::set<u32>> multicast;
  u32 next_number = 0x100, qp1 = 0, port_counter_set = 0;

  /// The GSI QP is number 1 on the wire, but has a number of its own here. Null if there is no such QP.
  QueuePair* find_qp(u32 number);
};
