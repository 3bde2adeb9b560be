// Moving data. The sending process plays both NICs and the wire, when it posts and whenever it polls.
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <optional>

#include "standin.hpp"

namespace standin {
namespace {

using Payload = std::vector<std::uint8_t>;
using namespace std::chrono_literals;

constexpr std::uint32_t kRoutingHeaderBytes = 40;

bool is_reliable(ibv_qp_type type) { return type == IBV_QPT_RC || type == IBV_QPT_XRC_SEND; }
bool is_atomic(ibv_wr_opcode op) { return op == IBV_WR_ATOMIC_CMP_AND_SWP || op == IBV_WR_ATOMIC_FETCH_AND_ADD; }
bool is_send(ibv_wr_opcode op) { return op == IBV_WR_SEND || op == IBV_WR_SEND_WITH_IMM; }
bool is_write(ibv_wr_opcode op) { return op == IBV_WR_RDMA_WRITE || op == IBV_WR_RDMA_WRITE_WITH_IMM; }
bool is_fetch(ibv_wr_opcode op) { return op == IBV_WR_RDMA_READ || is_atomic(op); }
bool has_immediate(ibv_wr_opcode op) { return op == IBV_WR_SEND_WITH_IMM || op == IBV_WR_RDMA_WRITE_WITH_IMM; }

bool has_opcode(ibv_qp_type type, ibv_wr_opcode op) {
  return is_send(op) || (is_write(op) && type != IBV_QPT_UD) || (is_fetch(op) && is_reliable(type));
}

/// Copies to or from registered memory, if the key, the PD, the range and the rights all allow it.
bool touch(Index region_index, Index pd, std::uint64_t address, Payload& data, int needed, bool writing) {
  const Region* region = fabric().regions.find(region_index);
  if (data.empty()) return true;
  if (region == nullptr || region->pd != pd || (region->access & needed) != needed) return false;
  if (address < region->start || address + data.size() > region->start + region->length) return false;
  const iovec here{data.data(), data.size()};
  const iovec there{reinterpret_cast<void*>(address), data.size()};  // NOLINT(performance-no-int-to-ptr)
  return (writing ? ::process_vm_writev : ::process_vm_readv)(region->pid, &here, 1, &there, 1, 0) > 0;
}

void complete(Index cq, const ibv_wc& completion) {
  Completions& queue = fabric().cqs[cq];
  if (queue.ring.count == queue.depth) return journal(queue.device, "breach: a CQ overran");
  queue.ring.push(completion);
}

Receive take_receive(Receives& queue) {
  const Receive taken = queue.ring.pop();
  if (queue.ring.count >= queue.limit) return taken;
  queue.limit = 0;
  ibv_async_event event{.event_type = IBV_EVENT_SRQ_LIMIT_REACHED};
  event.element.srq = queue.handle;
  const int pipe = ::open(event_pipe(queue.context_serial).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  if (::write(pipe, &event, sizeof event) < 0) journal(queue.device, "breach: an event found no context");
  ::close(pipe);
  return taken;
}

bool reaches(const Traits& from, const ibv_ah_attr& address, const Traits& to) {
  if (from.state != IBV_PORT_ACTIVE || to.state != IBV_PORT_ACTIVE || from.kind != to.kind) return false;
  if (from.island != to.island || (to.sl >= 0 && to.sl != address.sl)) return false;
  if (address.is_global == 0) return from.subnet == to.subnet && address.dlid == to.lid;
  if (to.tc >= 0 && to.tc != address.grh.traffic_class) return false;
  if (to.bad_flow == static_cast<int>(address.grh.flow_label)) return false;
  if (to.kind == Traits::InfiniBand && from.subnet == to.subnet && address.dlid != to.lid) return false;
  const ibv_gid expected = gid_of(to, address.grh.sgid_index);
  return std::memcmp(&expected, &address.grh.dgid, sizeof expected) == 0;
}

/// One try at one work request.
class Delivery {
 public:
  Delivery(Index from, const Send& send) : from_(fabric().qps[from]), qpn_(kFirstQpn + from), send_(send) {}

  ibv_wc_status run() {
    const ibv_send_wr& request = send_.request;
    data_ = send_.inline_data;
    data_.resize(send_.piece.length);
    const bool gathered = is_fetch(request.opcode) || !send_.inline_data.empty() || touch_own(0, false);
    if (!gathered) return IBV_WC_LOC_PROT_ERR;
    if (from_.type == IBV_QPT_UD && data_.size() > static_cast<std::size_t>(from_.device.mtu))
      return IBV_WC_LOC_LEN_ERR;
    if (!find_responder()) return IBV_WC_RETRY_EXC_ERR;
    if (!find_queue()) return IBV_WC_REM_INV_REQ_ERR;
    const bool takes_receive = is_send(request.opcode) || has_immediate(request.opcode);
    if (takes_receive && (queue_->ring.count == 0 || to_->device.starved)) return IBV_WC_RNR_RETRY_EXC_ERR;
    if (to_->device.corrupt && !data_.empty()) data_.back() ^= 0x10;
    if (!is_send(request.opcode) && !access_memory()) return IBV_WC_REM_ACCESS_ERR;
    if (takes_receive && !receive()) return IBV_WC_REM_INV_REQ_ERR;
    if (is_fetch(request.opcode) && !touch_own(IBV_ACCESS_LOCAL_WRITE, true)) return IBV_WC_LOC_PROT_ERR;
    to_->expected_psn = ++from_.next_psn;
    return IBV_WC_SUCCESS;
  }

 private:
  bool touch_own(int needed, bool writing) {
    return touch(send_.piece.lkey - kFirstLkey, from_.pd, send_.piece.addr, data_, needed, writing);
  }

  bool find_responder() {
    const bool datagram = from_.type == IBV_QPT_UD;
    const auto& ud = send_.request.wr.ud;
    to_qpn_ = datagram ? ud.remote_qpn : from_.attr.dest_qp_num;
    to_ = fabric().qps.find(to_qpn_ - kFirstQpn);
    if (to_ == nullptr || (to_->attr.qp_state != IBV_QPS_RTR && to_->attr.qp_state != IBV_QPS_RTS)) return false;
    if (to_->type != (from_.type == IBV_QPT_XRC_SEND ? IBV_QPT_XRC_RECV : from_.type) || ::kill(to_->pid, 0) != 0)
      return false;
    const std::size_t packet =
        datagram ? data_.size() : std::min<std::size_t>(data_.size(), 128U << from_.attr.path_mtu);
    if (packet > static_cast<std::size_t>(std::min(from_.device.mtu, to_->device.mtu))) return false;
    if (datagram) return ud.remote_qkey == to_->attr.qkey && reaches(from_.device, own<Ah>(ud.ah).attr, to_->device);
    if (!reaches(from_.device, from_.attr.ah_attr, to_->device)) return false;
    return !is_reliable(from_.type) || (to_->attr.dest_qp_num == qpn_ && to_->expected_psn == from_.next_psn &&
                                        reaches(to_->device, to_->attr.ah_attr, from_.device));
  }

  /// In XRC the request names the SRQ, even for a read or a write: the memory key is checked against that SRQ's PD.
  bool find_queue() {
    auto& all = fabric().receives;
    if (to_->type != IBV_QPT_XRC_RECV) return (queue_ = all.find(to_->receives)) != nullptr;
    Receives* named = queue_ = all.find(send_.request.qp_type.xrc.remote_srqn - kFirstSrqn);
    if (named == nullptr || named->domain != to_->domain) return false;
    for (Index i = 0; i < all.size() && to_->device.misroute; ++i) {
      if (all[i].pid != 0 && all[i].domain == to_->domain && &all[i] != named) queue_ = &all[i];
    }
    return true;
  }

  bool access_memory() {
    const ibv_send_wr& request = send_.request;
    const int needed = is_atomic(request.opcode)  ? IBV_ACCESS_REMOTE_ATOMIC
                       : is_write(request.opcode) ? IBV_ACCESS_REMOTE_WRITE
                                                  : IBV_ACCESS_REMOTE_READ;
    if ((to_->attr.qp_access_flags & needed) == 0) return false;
    if (is_fetch(request.opcode) && to_->attr.max_dest_rd_atomic == 0) return false;
    if (!is_atomic(request.opcode)) {
      const auto& rdma = request.wr.rdma;
      return touch(rdma.rkey - kFirstRkey, queue_->pd, rdma.remote_addr, data_, needed, is_write(request.opcode));
    }
    const auto& atomic = request.wr.atomic;
    std::uint64_t word = 0;
    if (data_.size() != sizeof word || atomic.remote_addr % sizeof word != 0) return false;
    if (!touch(atomic.rkey - kFirstRkey, queue_->pd, atomic.remote_addr, data_, needed, false)) return false;
    std::memcpy(&word, data_.data(), sizeof word);
    if (request.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
      word += atomic.compare_add;
    } else if (word == atomic.compare_add) {
      word = atomic.swap;
    }
    Payload after(sizeof word);
    std::memcpy(after.data(), &word, sizeof word);
    return touch(atomic.rkey - kFirstRkey, queue_->pd, atomic.remote_addr, after, needed, true);
  }

  bool receive() {
    const ibv_send_wr& request = send_.request;
    const Receive taken = take_receive(*queue_);
    if (from_.type == IBV_QPT_UD) data_.insert(data_.begin(), kRoutingHeaderBytes, 0xee);
    ibv_wc completion{.wr_id = taken.id,
                      .opcode = is_send(request.opcode) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM,
                      .byte_len = static_cast<std::uint32_t>(data_.size())};
    completion.qp_num = to_qpn_ + (to_->device.wrong_qpn ? 1 : 0);
    completion.src_qp = qpn_;
    if (has_immediate(request.opcode)) {
      completion.wc_flags = IBV_WC_WITH_IMM;
      completion.imm_data = request.imm_data;
    }
    if (is_send(request.opcode) && data_.size() > taken.piece.length) {
      completion.status = IBV_WC_LOC_LEN_ERR;
    } else if (is_send(request.opcode) && !touch(taken.piece.lkey - kFirstLkey, queue_->pd, taken.piece.addr, data_,
                                                 IBV_ACCESS_LOCAL_WRITE, true)) {
      completion.status = IBV_WC_LOC_PROT_ERR;
    }
    complete(to_->type == IBV_QPT_XRC_RECV ? queue_->cq : to_->recv_cq, completion);
    return completion.status == IBV_WC_SUCCESS;
  }

  QueuePair& from_;
  std::uint32_t qpn_, to_qpn_ = 0;
  const Send& send_;
  QueuePair* to_ = nullptr;
  Receives* queue_ = nullptr;
  Payload data_;
};

/// Nothing while the request would still be tried again. Timers run at a tenth of their length, to keep tests quick.
std::optional<ibv_wc_status> outcome_of(Index index, Send& send) {
  const QueuePair& qp = fabric().qps[index];
  if (qp.attr.qp_state == IBV_QPS_ERR) return IBV_WC_WR_FLUSH_ERR;
  const ibv_wc_status status = Delivery(index, send).run();
  const bool own_fault = status == IBV_WC_LOC_PROT_ERR || status == IBV_WC_LOC_LEN_ERR;
  if (!is_reliable(qp.type)) return own_fault ? status : IBV_WC_SUCCESS;
  const auto now = std::chrono::steady_clock::now();
  if (send.first_tried == decltype(now){}) send.first_tried = now;
  const auto waited = now - send.first_tried;
  if (status == IBV_WC_RNR_RETRY_EXC_ERR && (qp.attr.rnr_retry == 7 || waited < qp.attr.rnr_retry * 1ms))
    return std::nullopt;
  const auto ack_time = 410ns * (std::int64_t{1} << qp.attr.timeout) * (qp.attr.retry_cnt + 1);
  if (status == IBV_WC_RETRY_EXC_ERR && (qp.attr.timeout == 0 || waited < ack_time)) return std::nullopt;
  return status;
}

ibv_wc_opcode completion_opcode(ibv_wr_opcode op) {
  if (is_atomic(op)) return op == IBV_WR_ATOMIC_CMP_AND_SWP ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD;
  return is_send(op) ? IBV_WC_SEND : is_write(op) ? IBV_WC_RDMA_WRITE : IBV_WC_RDMA_READ;
}

void work_off(Qp& qp) {
  while (!qp.sends.empty()) {
    const std::optional<ibv_wc_status> status = outcome_of(qp.index, qp.sends.front());
    if (!status) return;
    const ibv_send_wr request = qp.sends.front().request;
    qp.sends.pop_front();
    QueuePair& shared = fabric().qps[qp.index];
    if (*status != IBV_WC_SUCCESS) shared.attr.qp_state = IBV_QPS_ERR;
    if (*status == IBV_WC_SUCCESS && !qp.signal_all && (request.send_flags & IBV_SEND_SIGNALED) == 0) continue;
    ibv_wc completion{.wr_id = request.wr_id, .status = *status, .opcode = completion_opcode(request.opcode)};
    completion.qp_num = qp.verbs.qp_num;
    if (*status != IBV_WC_SUCCESS) completion.vendor_err = shared.device.vendor_err;
    complete(shared.send_cq, completion);
    qp.unretired = qp.sends.size();
  }
}

int post_one(Qp& qp, const ibv_send_wr& request) {
  const ibv_qp_state state = fabric().qps[qp.index].attr.qp_state;
  if (qp.verbs.qp_type == IBV_QPT_XRC_RECV || !has_opcode(qp.verbs.qp_type, request.opcode)) return EINVAL;
  if ((state != IBV_QPS_RTS && state != IBV_QPS_ERR) || request.num_sge > 1) return EINVAL;
  if (qp.unretired >= qp.cap.max_send_wr) return ENOMEM;
  Send send{request, request.num_sge > 0 ? *request.sg_list : ibv_sge{}};
  if ((request.send_flags & IBV_SEND_INLINE) != 0) {
    if (is_fetch(request.opcode) || send.piece.length > qp.cap.max_inline_data) return EINVAL;
    const auto* start = reinterpret_cast<const std::uint8_t*>(send.piece.addr);  // NOLINT(performance-no-int-to-ptr)
    send.inline_data.assign(start, start + send.piece.length);
  }
  ++qp.unretired;
  qp.sends.push_back(std::move(send));
  return 0;
}

int post_receives(Receives* queue, ibv_recv_wr* request, ibv_recv_wr** refused) {
  for (; request != nullptr; request = request->next) {
    *refused = request;
    if (queue == nullptr || request->num_sge > 1) return EINVAL;
    if (queue->ring.count == queue->depth) return ENOMEM;
    queue->ring.push({request->wr_id, request->num_sge > 0 ? *request->sg_list : ibv_sge{}});
  }
  return 0;
}

}  // namespace

int post_send(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** refused) {
  const Lock lock;
  for (; request != nullptr; request = request->next) {
    *refused = request;
    if (const int error = post_one(own<Qp>(qp), *request)) return error;
    work_off(own<Qp>(qp));
  }
  return 0;
}

int post_recv(ibv_qp* qp, ibv_recv_wr* request, ibv_recv_wr** refused) {
  const Lock lock;
  const QueuePair& shared = fabric().qps[own<Qp>(qp).index];
  const bool has_queue = qp->srq == nullptr && shared.attr.qp_state != IBV_QPS_RESET;
  return post_receives(has_queue ? fabric().receives.find(shared.receives) : nullptr, request, refused);
}

int post_srq_recv(ibv_srq* srq, ibv_recv_wr* request, ibv_recv_wr** refused) {
  const Lock lock;
  return post_receives(fabric().receives.find(own<Srq>(srq).index), request, refused);
}

int poll_cq(ibv_cq* cq, int most, ibv_wc* completions) {
  int found = 0;
  {
    const Lock lock;
    for (Qp* qp : *context_of(cq->context).qps) work_off(*qp);
    for (auto& ring = fabric().cqs[own<Cq>(cq).index].ring; found < most && ring.count > 0;)
      completions[found++] = ring.pop();
  }
  // A process that spins here would otherwise keep the fabric from the one that it waits for.
  if (found == 0) ::sched_yield();
  return found;
}

}  // namespace standin
