// A stand-in for libibverbs, for what Soft-RoCE lacks: XRC, InfiniBand addressing, and devices that misbehave.
//
//   LD_PRELOAD=libverbs_standin.so VERBS_STANDIN_DIR=FOLDER VERBS_STANDIN_DEVICES="ib0 ib1,down" PROGRAM
//
// Processes with the same folder share one fabric. Each device is a name and any of these words:
//   roce, efa, iwarp    its kind; the default is InfiniBand
//   down, no_sm         the state of its port
//   island=N            it reaches only devices with the same N
//   subnet=N            its InfiniBand subnet; across subnets a packet needs a routing header
//   mtu=N               its active MTU
//   sl=N, tc=N          only packets of this service level, or traffic class, reach it
//   bad_flow=N          packets to it with this flow label are lost
//   corrupt, misroute   it flips a byte of what it receives; it gives an XRC message to another SRQ
//   wrong_qpn           its receive completions name another QP
//   vendor_err=N        its failed send completions carry this
//   starved             it acts as if no receive were posted
//   no_uc, no_atomics   what it lacks
//   max_qp=N, hang      ibv_create_qp fails past N, or never returns
// FOLDER/journal gets a line "PID DEVICE EVENT" for each object made or destroyed, and for each breach of the rules.
#pragma once

#include <infiniband/verbs.h>
#include <pthread.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

namespace standin {

// What processes share. An object is named by its index in its table; a device by its name.

using Name = std::array<char, 32>;
using Index = std::uint32_t;
inline constexpr Index kNone = ~Index{0};
inline constexpr std::uint32_t kDeepestQueue = 1024;

template <class T>
struct Ring {
  std::uint32_t first, count;
  std::array<T, kDeepestQueue> items;

  void push(const T& item) { items[(first + count++) % items.size()] = item; }
  T pop() {
    --count;
    return items[std::exchange(first, (first + 1) % items.size())];
  }
};

struct Traits {
  enum Kind { InfiniBand, Roce, Efa, Iwarp } kind = InfiniBand;
  Name name{};
  std::uint16_t lid = 0;  ///< Also the last part of its GIDs.
  ibv_port_state state = IBV_PORT_ACTIVE;
  int island = 0, subnet = 0, mtu = 4096, max_qp = 1000;
  int sl = -1, tc = -1, bad_flow = -1, vendor_err = 0;
  bool corrupt = false, misroute = false, starved = false, no_uc = false, no_atomics = false, hang = false;
  bool wrong_qpn = false;
};

struct Shared {
  pid_t pid;  ///< 0 for a free entry.
  Traits device;
};

struct Region : Shared {
  Index pd;
  std::uint64_t start, length;
  int access;
};

struct Completions : Shared {
  std::uint32_t depth;
  Ring<ibv_wc> ring;
};

struct Receive {
  std::uint64_t id;
  ibv_sge piece;
};

struct Receives : Shared {
  Index pd, cq, domain;  ///< The last two for an XRC SRQ.
  std::uint32_t depth, limit;
  std::uint32_t context_serial;
  ibv_srq* handle;
  Ring<Receive> ring;
};

struct Domain : Shared {
  std::uint64_t file_system, inode;
  int handles;
};

struct QueuePair : Shared {
  ibv_qp_type type;
  Index pd, send_cq, recv_cq, receives, domain;
  int handles;
  ibv_qp_attr attr;
  std::uint32_t next_psn, expected_psn;
};

template <class T, std::size_t kSize>
struct Table : std::array<T, kSize> {
  /// kNone if it is full.
  Index claim(const Traits& device);
  T* find(Index index) { return index < kSize && (*this)[index].pid != 0 ? &(*this)[index] : nullptr; }
};

struct Fabric {
  pthread_mutex_t mutex;
  std::uint32_t serial;
  std::array<Name, 64> names_by_lid;
  Table<Region, 256> regions;
  Table<Completions, 256> cqs;
  Table<Receives, 1024> receives;
  Table<Domain, 64> domains;
  Table<QueuePair, 2048> qps;
};

/// Holds the fabric for as long as it lives. Every verb takes it once.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();
};

Fabric& fabric();
std::string folder();
void journal(const Traits& device, const std::string& event);
pid_t own_pid();

template <class T, std::size_t kSize>
Index Table<T, kSize>::claim(const Traits& device) {
  for (Index index = 0; index < kSize; ++index) {
    if ((*this)[index].pid != 0) continue;
    static_cast<Shared&>((*this)[index]) = {own_pid(), device};
    return index;
  }
  return kNone;
}

// Numbers as programs see them. They differ, so that one taken for another finds nothing.
inline constexpr std::uint32_t kFirstQpn = 0x100, kFirstSrqn = 0x2000, kFirstLkey = 0x30000, kFirstRkey = 0x400000;

// What is each process's own. Each begins with the struct that libibverbs would hand out.

struct Device {
  ibv_device verbs;
  Traits traits;
};

struct Context {
  verbs_context verbs;
  Traits traits;
  std::uint32_t serial;
  int objects;
  std::vector<struct Qp*>* qps;
};

template <class Verbs>
struct Object {
  Verbs verbs;
  Index index;
  int users;  ///< The objects that must be destroyed first.
};
using Pd = Object<ibv_pd>;
using Cq = Object<ibv_cq>;
using Xrcd = Object<ibv_xrcd>;

struct Srq : Object<ibv_srq> {
  Cq* cq;
  Xrcd* xrcd;
};

struct Ah {
  ibv_ah verbs;
  ibv_ah_attr attr;
};

struct Send {
  ibv_send_wr request;
  ibv_sge piece;
  std::vector<std::uint8_t> inline_data;
  std::chrono::steady_clock::time_point first_tried;
};

struct Qp : Object<ibv_qp> {
  Xrcd* xrcd;
  ibv_qp_cap cap;
  bool signal_all;
  bool opened;  ///< By ibv_open_qp.
  std::deque<Send> sends;
  std::uint32_t unretired;  ///< Send queue entries that no completion has freed yet.
};

template <class Own, class Verbs>
Own& own(Verbs* verbs) {
  return *reinterpret_cast<Own*>(verbs);
}
Context& context_of(ibv_context* context);

inline std::nullptr_t refuse(int error) {
  errno = error;
  return nullptr;
}

/// The address at `index` in the device's GID table, or zeros.
ibv_gid gid_of(const Traits& device, int index);
std::string event_pipe(std::uint32_t context_serial);
bool is_valid_address(const Traits& device, const ibv_ah_attr& address);

// objects.cpp
ibv_xrcd* open_xrcd(ibv_context* context, ibv_xrcd_init_attr* attr);
int close_xrcd(ibv_xrcd* xrcd);
ibv_srq* create_srq_ex(ibv_context* context, ibv_srq_init_attr_ex* attr);
int get_srq_num(ibv_srq* srq, std::uint32_t* number);
Index claim_receives(const Traits& device, Index pd, std::uint32_t depth);
/// Counts an object of the context in or out, and notes it in the journal.
void made(ibv_context* context, const std::string& what);
void destroyed(ibv_context* context, const std::string& what);
/// Notes the breach, and gives EBUSY.
int still_in_use(ibv_context* context, const std::string& what);

// qps.cpp
ibv_qp* create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* attr);
ibv_qp* open_qp(ibv_context* context, ibv_qp_open_attr* attr);
/// Frees the handles from ibv_open_qp and their XRCDs, as the kernel does when a device is closed.
void drop_opened_qps(ibv_context* context);

// transfer.cpp
int post_send(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** refused);
int post_recv(ibv_qp* qp, ibv_recv_wr* request, ibv_recv_wr** refused);
int post_srq_recv(ibv_srq* srq, ibv_recv_wr* request, ibv_recv_wr** refused);
int poll_cq(ibv_cq* cq, int most, ibv_wc* completions);

}  // namespace standin
