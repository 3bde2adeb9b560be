// A model of ConnectX firmware and its data path, under the unmodified mlx5 driver and libmlx5.
#pragma once

#include <endian.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

extern "C" {
#include "../module/ram_pci.h"
#include "names.h"
}

using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using Bytes = std::vector<u8>;
using Gid = std::array<u8, 16>;

// mlx5_ifc.h spells each bit as one u8, so offsetof and sizeof count bits.
struct Field {
  unsigned offset, bits;
};
#define FIELD(layout, member) \
  (Field{offsetof(mlx5_ifc_##layout##_bits, member), sizeof(((mlx5_ifc_##layout##_bits*)0)->member)})
#define GET(layout, base, member) get(base, FIELD(layout, member))
#define PUT(layout, base, member, value) put(base, FIELD(layout, member), value)
#define AT(layout, base, member) ((base) + offsetof(mlx5_ifc_##layout##_bits, member) / 8)
#define SIZE(layout) (sizeof(mlx5_ifc_##layout##_bits) / 8)

inline u32 load32(const u8* at) { return be32toh(__atomic_load_n((const u32*)at, __ATOMIC_ACQUIRE)); }
inline void store32(u8* at, u32 value) { __atomic_store_n((u32*)at, htobe32(value), __ATOMIC_RELEASE); }
inline u32 take32(u8* at) { return load32(at) ? be32toh(__atomic_exchange_n((u32*)at, 0, __ATOMIC_SEQ_CST)) : 0; }
inline u64 load64(const u8* at) { return u64(load32(at)) << 32 | load32(at + 4); }
inline u16 load16(const u8* at) { return at[0] << 8 | at[1]; }
inline void store16(u8* at, u16 value) { at[0] = value >> 8, at[1] = value; }

inline u64 get(const u8* base, Field field) {
  const u8* at = base + field.offset / 32 * 4;
  if (field.bits == 64) return load64(at);
  return load32(at) >> (32 - field.offset % 32 - field.bits) & ((1ULL << field.bits) - 1);
}

inline void put(u8* base, Field field, u64 value) {
  u8* at = base + field.offset / 32 * 4;
  if (field.bits == 64) return store32(at, value >> 32), store32(at + 4, value);
  const unsigned shift = 32 - field.offset % 32 - field.bits;
  const u32 mask = ((1ULL << field.bits) - 1) << shift;
  store32(at, (load32(at) & ~mask) | (value << shift & mask));
}

inline void add(u8* base, Field field, u64 amount = 1) { put(base, field, get(base, field) + amount); }

inline u8* memory;  // the guest's physical memory; DMA addresses are offsets in it
inline u64 now;     // microseconds, read once in each round

// A buffer that the driver described by a list of pages.
struct Buffer {
  std::vector<u64> pages;
  unsigned page_shift = 12;
  u64 offset = 0;
  u64 left_in_page(u64 byte) const { return (1ULL << page_shift) - ((offset + byte) & ((1ULL << page_shift) - 1)); }
  u8* at(u64 byte) const {
    return memory + pages.at((offset + byte) >> page_shift) + ((offset + byte) & ((1ULL << page_shift) - 1));
  }
};

struct Ring {
  Buffer buffer;
  unsigned log_size = 0, log_stride = 6;
  u8* record = nullptr;  // the doorbell record, in which software counts its entries
  u32 counter = 0;       // the entries that we have consumed or produced
  u8* entry(u32 index) const { return buffer.at(u64(index & ((1U << log_size) - 1)) << log_stride); }
  u16 posted() const { return record ? u16(load32(record) - counter) : 0; }
};

struct EventQueue {
  Ring ring;
  u64 types;
  unsigned vector;
};

struct CompletionQueue {
  Bytes context;
  Ring ring;
  u32 solicited = 0;  // the counter after the last solicited or failed completion
  bool overrun = false;
};

struct SharedQueue {  // an RMP or an XRC SRQ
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
};

struct EthernetQueue {  // an SQ or an RQ of the netdev
  Bytes context;
  Ring ring;
  u32 cq;
  bool ready = false;
};

// What the driver has made. A reset forgets it.
struct Objects {
  std::map<u32, EventQueue> eqs;
  std::map<u32, CompletionQueue> cqs;
  std::map<u32, SharedQueue> srqs;
  std::map<u32, MemoryKey> keys;
  std::map<u32, QueuePair> qps;
  std::map<u32, EthernetQueue> sqs, rqs;
  std::map<u32, std::set<u32>> numbers;     // in use, by the opcode that creates them
  std::map<u32, std::set<u32>> qps_by_uar;  // QPs that can send
  std::set<u32> watched_qps;                // waiting to retry, or flushing
  std::set<u32> watched_cqs;                // hold completions that software has not consumed
  std::map<u32, Bytes> roce_addresses;
  std::map<Gid, std::set<u32>> multicast;
  u32 next_number = 0x100, qp1 = 0, port_counter_set = 0;
};

struct Fault {
  u8 status;
  u32 syndrome;
};

struct Nic : Objects {
  unsigned index;
  ram_pci_slot *function, *root_port;
  u8* bar;
  std::map<u64, u32> gateway;

  // Capabilities, registers and counters, by the name of their layout in mlx5_ifc.h; NAME@N for one of several.
  std::map<std::string, std::array<u8, 4096>> pages;
  u8* page(const std::string& name) { return pages[name].data(); }
  u8* counter_set(u32 id) {
    return page(id == port_counter_set ? "query_q_counter_out" : "query_q_counter_out@" + std::to_string(id));
  }
  std::map<u32, std::string> registers;
  bool ethernet() { return GET(cmd_hca_cap, page("cmd_hca_cap"), port_type) == 1; }

  u64 command_queue = 0, command_due = 0;
  u32 rung = 0;  // command slots
  std::array<u64, 32> rung_at;
  std::map<u32, u64> tally;  // opcode << 16 | register

  bool cable = true, enabled = true, black_hole = false, heartbeat = true;
  bool link_up() const { return cable && enabled; }
  u64 command_delay = 0;
  std::set<u32> hung;  // opcodes; 0 for all
  std::map<u32, Fault> failing;
  std::map<u32, u64> limits;

  std::map<std::string, std::array<u8, 4096>> saved_pages;
  std::map<u32, u64> saved_limits;
  std::array<Bytes, 2> saved_config;
  bool driver_changed = false;  // since `save`, in a way that only a new start of the driver undoes
};

inline std::deque<Nic> nics;

// pci.cpp
int open_bus();
void add_nic();
void set_pcie_link(ram_pci_slot& slot, unsigned generation, unsigned width);
void raise_interrupt(Nic& nic, unsigned vector);
bool poll_gateway(Nic& nic);

// commands.cpp
enum InitSegment { kQueueHigh = 0x10, kQueueLow = 0x14, kHealth = 0x200, kTimeouts = 0xff8 };
void reset(Nic& nic);
bool poll_commands(Nic& nic);
std::string opcode_name(u32 opcode);

// port.cpp
bool access_register(Nic& nic, u32 id, bool write, u8* data, size_t size);
void update_link(Nic& nic, bool cable, bool enabled);

// queues.cpp
enum Event {
  kCompletion,
  kCqError = 4,
  kPortChange = 9,
  kCommandDone,
  kInvalidRequest = 0x10,
  kAccessError,
  kLastWqe = 0x13,
  kSrqLimit
};
constexpr u32 kNotArmed = ~0U;
using Cqe = std::array<u8, 64>;
void post_event(Nic& nic, unsigned type, unsigned subtype, const std::array<u32, 7>& data);
void post_completion(Nic& nic, u32 cq, Cqe& cqe, bool solicited);
bool poll_completions(Nic& nic);
enum Access { kLocalRead, kLocalWrite, kRemoteRead, kRemoteWrite, kAtomic };
bool transfer(Nic& nic, u32 pd, u32 key, u64 address, u8* data, u64 size, Access access, bool store);

// rdma.cpp, ethernet.cpp
void enter_error(Nic& nic, QueuePair& qp);
bool poll_rdma(Nic& nic);
bool poll_ethernet(Nic& nic);
void count_on_wire(Nic& nic, bool sent, unsigned priority, u64 packets, u64 bytes);

// control.cpp
std::string control(const std::string& line);
