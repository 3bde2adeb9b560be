// Builds a full mesh, so that the QPs it really takes can be counted. It knows no formula: a QP is made when a rank
// first needs one to reach another. Each rank has a verbs context of its own, as a process would.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <map>

#include "core/text.hpp"
#include "probes/endpoint/poll_timer.hpp"
#include "probes/path/ports.hpp"
#include "probes/transports.hpp"
#include "probes/verbs/creation.hpp"

namespace {

using namespace rdmatop;
using namespace rdmatop::probes;

constexpr const char* kUsage = R"(usage: mesh RC|UC|UD|XRC PROCS DEVICE...
Each DEVICE is one node of PROCS ranks. Every rank sends a message to every rank of the other nodes.
Prints "delivered N", then keeps the mesh until it is killed.
)";
constexpr std::uint32_t kKey = 1;

void require(bool met, const char* what) {
  if (met) return;
  std::perror(what);
  std::exit(1);
}

template <class T>
T* made(T* object) {
  require(object != nullptr, "making a verbs object");
  return object;
}

struct Rank {
  int node = 0;
  PortInfo port;
  ibv_pd* pd = nullptr;
  ibv_cq* cq = nullptr;
  ibv_mr* mr = nullptr;
  ibv_xrcd* xrcd = nullptr;
  ibv_srq* srq = nullptr;
  std::array<std::uint64_t, 16> buffer{};
  std::map<const void*, ibv_qp*> qps;  ///< By what each reaches: a rank, a node, or (null) anyone.
};

void open_rank(Rank& rank, const std::string& device, int xrcd_file) {
  rank.port = list_ports({.filter = {{device}}}, {}).at(0);
  ibv_context* context = (*open_device(device)).release();
  rank.pd = made(ibv_alloc_pd(context));
  rank.cq = made(ibv_create_cq(context, 16, nullptr, nullptr, 0));
  rank.mr = made((ibv_reg_mr)(rank.pd, rank.buffer.data(), sizeof rank.buffer, IBV_ACCESS_LOCAL_WRITE));
  if (xrcd_file < 0) return;
  ibv_xrcd_init_attr domain{IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, xrcd_file, O_CREAT};
  rank.xrcd = made(ibv_open_xrcd(context, &domain));
  constexpr auto kMask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;
  ibv_srq_init_attr_ex queue{nullptr, {4, 1}, kMask, IBV_SRQT_XRC, rank.pd, rank.xrcd, rank.cq};
  rank.srq = made(ibv_create_srq_ex(context, &queue));
}

ibv_ah_attr route(const Rank& from, const Rank& to) {
  ibv_ah_attr address{.dlid = to.port.lid, .is_global = 1, .port_num = 1};
  std::copy(to.port.gid->gid.bytes.begin(), to.port.gid->gid.bytes.end(), address.grh.dgid.raw);
  address.grh.sgid_index = from.port.gid->index;
  address.grh.hop_limit = 64;
  return address;
}

ibv_qp* new_qp(const Rank& rank, const QpKind& kind) {
  return made(try_create_qp({kind.type, rank.pd, rank.cq, nullptr, rank.xrcd, {4, 4, 1, 1}}));
}

void bring_up(ibv_qp* qp, const QpKind& kind, const ibv_ah_attr& address, std::uint32_t remote_qpn) {
  ibv_qp_attr attr{.path_mtu = IBV_MTU_1024,
                   .qkey = kKey,
                   .dest_qp_num = remote_qpn,
                   .ah_attr = address,
                   .port_num = 1,
                   .timeout = 18,
                   .retry_cnt = 6};
  for (const auto& [state, mask] :
       {std::pair{IBV_QPS_INIT, kind.to_init}, {IBV_QPS_RTR, kind.to_rtr}, {IBV_QPS_RTS, kind.to_rts}}) {
    attr.qp_state = state;
    require(ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask) == 0, "ibv_modify_qp");
  }
}

ibv_qp* datagram_qp(Rank& rank) {
  ibv_qp*& qp = rank.qps[nullptr];
  if (qp == nullptr) bring_up(qp = new_qp(rank, kUdQp), kUdQp, {}, 0);
  return qp;
}

/// The QP on which `from` reaches `to`. `to_node` is the first rank of that node.
ibv_qp* qp_towards(Transport transport, Rank& from, Rank& to, Rank& to_node) {
  if (transport == Transport::Ud) return datagram_qp(from);
  const TransportSpec& spec = spec_of(transport);
  Rank& reached = transport == Transport::Xrc ? to_node : to;
  ibv_qp*& own = from.qps[&reached];
  if (own != nullptr) return own;
  own = new_qp(from, *spec.sender);
  ibv_qp* other = new_qp(reached, *spec.receiver);
  bring_up(own, *spec.sender, route(from, reached), other->qp_num);
  bring_up(other, *spec.receiver, route(reached, from), own->qp_num);
  if (spec.receiver == spec.sender) reached.qps[&from] = other;
  return own;
}

void await_completion(const Rank& rank) {
  ibv_wc completion{};
  for (PollTimer timer(20s); ibv_poll_cq(rank.cq, 1, &completion) == 0;) require(timer.keep_waiting(), "no completion");
  require(completion.status == IBV_WC_SUCCESS, ibv_wc_status_str(completion.status));
}

void send_message(Transport transport, Rank& from, Rank& to, Rank& to_node, std::uint64_t content) {
  ibv_qp* qp = qp_towards(transport, from, to, to_node);
  const bool datagram = transport == Transport::Ud;
  ibv_sge room{reinterpret_cast<std::uintptr_t>(to.buffer.data()), sizeof to.buffer, to.mr->lkey};
  ibv_recv_wr receive{.sg_list = &room, .num_sge = 1}, *unreceived = nullptr;
  require(
      (to.srq != nullptr ? ibv_post_srq_recv(to.srq, &receive, &unreceived)
                         : ibv_post_recv(datagram ? datagram_qp(to) : to.qps.at(&from), &receive, &unreceived)) == 0,
      "posting a receive");

  from.buffer[0] = content;
  ibv_sge piece{reinterpret_cast<std::uintptr_t>(from.buffer.data()), sizeof content, from.mr->lkey};
  ibv_send_wr send{.sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED};
  ibv_ah_attr address = route(from, to);
  if (datagram) send.wr.ud = {made(ibv_create_ah(from.pd, &address)), datagram_qp(to)->qp_num, kKey};
  if (to.srq != nullptr) ibv_get_srq_num(to.srq, &send.qp_type.xrc.remote_srqn);
  ibv_send_wr* unsent = nullptr;
  require(ibv_post_send(qp, &send, &unsent) == 0, "ibv_post_send");
  await_completion(from);
  await_completion(to);
  require(to.buffer[datagram ? sizeof(ibv_grh) / sizeof content : 0] == content, "the message changed");
}

}  // namespace

int main(int argc, char** argv) {
  const auto transport = argc > 3 ? from_name<Transport>(argv[1]) : std::nullopt;
  const auto procs = argc > 3 ? parse_unsigned(argv[2]) : std::nullopt;
  if (!transport || !procs) return std::fputs(kUsage, stderr), 2;

  std::deque<Rank> ranks;
  for (int node = 0; node < argc - 3; ++node) {
    const int xrcd_file = transport == Transport::Xrc ? ::memfd_create("node", 0) : -1;
    for (std::uint64_t i = 0; i < *procs; ++i) open_rank(ranks.emplace_back(Rank{node}), argv[node + 3], xrcd_file);
  }
  unsigned delivered = 0;
  for (Rank& from : ranks) {
    for (Rank& to : ranks) {
      if (from.node != to.node) send_message(*transport, from, to, ranks[to.node * *procs], ++delivered);
    }
  }
  std::printf("delivered %u\n", delivered);
  std::fflush(stdout);
  ::pause();
}
