// QPs: their making, and their state machine, which is as strict as the kernel's qp_state_table.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>

#include "standin.hpp"

namespace standin {
namespace {

constexpr std::uint32_t kLargestInline = 256;
constexpr std::uint32_t kLargestPsn = 0xffffff;

struct Masks {
  int required = 0, optional = 0;
};

struct TypeRules {
  std::string name;
  Masks init, rtr, rts;
};

const std::map<ibv_qp_type, TypeRules>& type_rules() {
  constexpr Masks kInit{IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS};
  constexpr Masks kSimpleRtr{IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
                             IBV_QP_ALT_PATH | IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX};
  constexpr Masks kFullRtr{kSimpleRtr.required | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER, kSimpleRtr.optional};
  constexpr int kRtsExtras = IBV_QP_CUR_STATE | IBV_QP_ALT_PATH | IBV_QP_ACCESS_FLAGS | IBV_QP_PATH_MIG_STATE;
  constexpr int kRetrying =
      IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
  static const std::map<ibv_qp_type, TypeRules> kRules{
      {IBV_QPT_UD,
       {"UD",
        {IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY},
        {0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY},
        {IBV_QP_SQ_PSN, IBV_QP_CUR_STATE | IBV_QP_QKEY}}},
      {IBV_QPT_UC, {"UC", kInit, kSimpleRtr, {IBV_QP_SQ_PSN, kRtsExtras}}},
      {IBV_QPT_RC, {"RC", kInit, kFullRtr, {kRetrying, kRtsExtras | IBV_QP_MIN_RNR_TIMER}}},
      {IBV_QPT_XRC_SEND, {"XRC_INI", kInit, kSimpleRtr, {kRetrying, kRtsExtras}}},
      {IBV_QPT_XRC_RECV,
       {"XRC_TGT", kInit, kFullRtr, {IBV_QP_SQ_PSN | IBV_QP_TIMEOUT, kRtsExtras | IBV_QP_MIN_RNR_TIMER}}}};
  return kRules;
}

/// Nothing for a transition that does not exist. Like most devices, this one has no SQD.
std::optional<Masks> masks_for(const TypeRules& rules, ibv_qp_state from, ibv_qp_state to) {
  if (to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET)) return Masks{};
  if (from == IBV_QPS_RESET && to == IBV_QPS_INIT) return rules.init;
  if (from == IBV_QPS_INIT && to == IBV_QPS_INIT) return Masks{0, rules.init.required};
  if (from == IBV_QPS_INIT && to == IBV_QPS_RTR) return rules.rtr;
  if (from == IBV_QPS_RTR && to == IBV_QPS_RTS) return rules.rts;
  if (from == IBV_QPS_RTS && to == IBV_QPS_RTS) return Masks{0, rules.rts.optional};
  return std::nullopt;
}

bool are_values_valid(const Traits& device, const ibv_qp_attr& attr, int mask) {
  const auto breaks = [mask](int bit, bool valid) { return (mask & bit) != 0 && !valid; };
  return !(breaks(IBV_QP_PORT, attr.port_num == 1) || breaks(IBV_QP_PKEY_INDEX, attr.pkey_index == 0) ||
           breaks(IBV_QP_AV, is_valid_address(device, attr.ah_attr)) ||
           breaks(IBV_QP_PATH_MTU, attr.path_mtu >= IBV_MTU_256 && attr.path_mtu <= IBV_MTU_4096) ||
           breaks(IBV_QP_RQ_PSN, attr.rq_psn <= kLargestPsn) || breaks(IBV_QP_SQ_PSN, attr.sq_psn <= kLargestPsn) ||
           breaks(IBV_QP_TIMEOUT, attr.timeout < 32) || breaks(IBV_QP_RETRY_CNT, attr.retry_cnt < 8) ||
           breaks(IBV_QP_RNR_RETRY, attr.rnr_retry < 8) || breaks(IBV_QP_MIN_RNR_TIMER, attr.min_rnr_timer < 32));
}

void apply(QueuePair& qp, const ibv_qp_attr& attr, int mask) {
  const auto take = [&](int bit, auto field) {
    if ((mask & bit) != 0) qp.attr.*field = attr.*field;
  };
  take(IBV_QP_STATE, &ibv_qp_attr::qp_state);
  take(IBV_QP_ACCESS_FLAGS, &ibv_qp_attr::qp_access_flags);
  take(IBV_QP_QKEY, &ibv_qp_attr::qkey);
  take(IBV_QP_AV, &ibv_qp_attr::ah_attr);
  take(IBV_QP_PATH_MTU, &ibv_qp_attr::path_mtu);
  take(IBV_QP_DEST_QPN, &ibv_qp_attr::dest_qp_num);
  take(IBV_QP_TIMEOUT, &ibv_qp_attr::timeout);
  take(IBV_QP_RETRY_CNT, &ibv_qp_attr::retry_cnt);
  take(IBV_QP_RNR_RETRY, &ibv_qp_attr::rnr_retry);
  take(IBV_QP_MAX_DEST_RD_ATOMIC, &ibv_qp_attr::max_dest_rd_atomic);
  if ((mask & IBV_QP_SQ_PSN) != 0) qp.next_psn = attr.sq_psn;
  if ((mask & IBV_QP_RQ_PSN) != 0) qp.expected_psn = attr.rq_psn;
}

int check_creation(const Traits& device, const ibv_qp_init_attr_ex& attr) {
  if (!type_rules().contains(attr.qp_type) || (device.kind == Traits::Efa && attr.qp_type != IBV_QPT_UD))
    return EOPNOTSUPP;
  if (device.no_uc && attr.qp_type == IBV_QPT_UC) return EINVAL;
  const auto on_device = [&](const QueuePair& qp) { return qp.pid != 0 && qp.device.name == device.name; };
  if (std::count_if(fabric().qps.begin(), fabric().qps.end(), on_device) >= device.max_qp) return ENOMEM;
  if (attr.qp_type == IBV_QPT_XRC_RECV) {
    return (attr.comp_mask & IBV_QP_INIT_ATTR_XRCD) != 0 && attr.xrcd != nullptr ? 0 : EINVAL;
  }
  if ((attr.comp_mask & IBV_QP_INIT_ATTR_PD) == 0 || attr.pd == nullptr || attr.send_cq == nullptr) return EINVAL;
  if (attr.qp_type != IBV_QPT_XRC_SEND && attr.recv_cq == nullptr) return EINVAL;
  if (attr.srq != nullptr && own<Srq>(attr.srq).xrcd != nullptr) return EINVAL;
  const ibv_qp_cap& cap = attr.cap;
  const bool fits = cap.max_send_wr <= kDeepestQueue && cap.max_recv_wr <= kDeepestQueue && cap.max_send_sge <= 1 &&
                    cap.max_recv_sge <= 1 && cap.max_inline_data <= kLargestInline;
  return fits ? 0 : EINVAL;
}

void count_users(Qp& qp, int change) {
  if (qp.xrcd != nullptr) qp.xrcd->users += change;
  if (qp.verbs.pd != nullptr) own<Pd>(qp.verbs.pd).users += change;
  if (qp.verbs.send_cq != nullptr) own<Cq>(qp.verbs.send_cq).users += change;
  if (qp.verbs.recv_cq != nullptr) own<Cq>(qp.verbs.recv_cq).users += change;
  if (qp.verbs.srq != nullptr) own<Srq>(qp.verbs.srq).users += change;
}

Qp* new_handle(ibv_context* context, Index index) {
  QueuePair& shared = fabric().qps[index];
  ++shared.handles;
  auto* qp = new Qp{{{.context = context, .qp_num = kFirstQpn + index, .qp_type = shared.type}, index}};
  context_of(context).qps->push_back(qp);
  made(context, shared.handles > 1 ? "qp_handle" : "qp " + type_rules().at(shared.type).name);
  return qp;
}

}  // namespace

ibv_qp* create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* attr) {
  const Traits& device = context_of(context).traits;
  while (device.hang) ::pause();
  const Lock lock;
  if (const int error = check_creation(device, *attr)) return refuse(error);
  const Index index = fabric().qps.claim(device);
  if (index == kNone) return refuse(ENOMEM);
  QueuePair& shared = fabric().qps[index] = {{own_pid(), device}, attr->qp_type, kNone, kNone, kNone, kNone, kNone};
  Qp* qp = new_handle(context, index);
  qp->verbs.qp_context = attr->qp_context;
  if (attr->qp_type == IBV_QPT_XRC_RECV) {
    qp->xrcd = &own<Xrcd>(attr->xrcd);
    shared.domain = qp->xrcd->index;
  } else {
    qp->cap = attr->cap;
    qp->signal_all = attr->sq_sig_all != 0;
    shared.pd = own<Pd>(qp->verbs.pd = attr->pd).index;
    shared.send_cq = own<Cq>(qp->verbs.send_cq = attr->send_cq).index;
  }
  if (attr->qp_type != IBV_QPT_XRC_RECV && attr->qp_type != IBV_QPT_XRC_SEND) {
    shared.recv_cq = own<Cq>(qp->verbs.recv_cq = attr->recv_cq).index;
    qp->verbs.srq = attr->srq;
    shared.receives =
        attr->srq != nullptr ? own<Srq>(attr->srq).index : claim_receives(device, shared.pd, attr->cap.max_recv_wr);
  }
  count_users(*qp, 1);
  return &qp->verbs;
}

ibv_qp* open_qp(ibv_context* context, ibv_qp_open_attr* attr) {
  const Lock lock;
  constexpr std::uint32_t kRequired = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE;
  if ((attr->comp_mask & kRequired) != kRequired || attr->qp_type != IBV_QPT_XRC_RECV) return refuse(EINVAL);
  const QueuePair* shared = fabric().qps.find(attr->qp_num - kFirstQpn);
  if (shared == nullptr || shared->domain != own<Xrcd>(attr->xrcd).index) return refuse(EINVAL);
  Qp* qp = new_handle(context, attr->qp_num - kFirstQpn);
  qp->xrcd = &own<Xrcd>(attr->xrcd);
  qp->opened = true;
  count_users(*qp, 1);
  return &qp->verbs;
}

void drop_opened_qps(ibv_context* context) {
  for (Qp* qp : std::vector(*context_of(context).qps)) {
    if (!std::exchange(qp->opened, false)) continue;
    Xrcd* xrcd = qp->xrcd;
    ibv_destroy_qp(&qp->verbs);
    if (xrcd->users == 0) close_xrcd(&xrcd->verbs);
  }
}

}  // namespace standin

using namespace standin;

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* attr) {
  ibv_qp_init_attr_ex extended{attr->qp_context, attr->send_cq,    attr->recv_cq,       attr->srq, attr->cap,
                               attr->qp_type,    attr->sq_sig_all, IBV_QP_INIT_ATTR_PD, pd};
  return create_qp_ex(pd->context, &extended);
}

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int mask) {
  const Lock lock;
  QueuePair& shared = fabric().qps[own<Qp>(qp).index];
  const ibv_qp_state to = (mask & IBV_QP_STATE) != 0 ? attr->qp_state : shared.attr.qp_state;
  const std::optional<Masks> masks = masks_for(type_rules().at(shared.type), shared.attr.qp_state, to);
  if (!masks || (mask & masks->required) != masks->required) return EINVAL;
  if ((mask & ~(masks->required | masks->optional | IBV_QP_STATE)) != 0) return EINVAL;
  if (!are_values_valid(shared.device, *attr, mask)) return EINVAL;
  apply(shared, *attr, mask);
  if (to == IBV_QPS_RESET) own<Qp>(qp).sends.clear();
  qp->state = to;
  return 0;
}

int ibv_query_qp(ibv_qp* qp, ibv_qp_attr* attr, int /*mask*/, ibv_qp_init_attr* made_with) {
  const Lock lock;
  *attr = fabric().qps[own<Qp>(qp).index].attr;
  attr->cur_qp_state = attr->qp_state;
  attr->cap = own<Qp>(qp).cap;
  *made_with = {qp->qp_context, qp->send_cq, qp->recv_cq, qp->srq, attr->cap, qp->qp_type};
  return 0;
}

int ibv_destroy_qp(ibv_qp* qp) {
  if (own<Qp>(qp).opened) std::abort();  // As libmlx5 does, since rdma-core 40.
  const Lock lock;
  Qp& ending = own<Qp>(qp);
  QueuePair& shared = fabric().qps[ending.index];
  if (--shared.handles == 0) shared.pid = 0;
  if (qp->srq == nullptr && shared.receives != kNone) fabric().receives[shared.receives].pid = 0;
  count_users(ending, -1);
  std::erase(*context_of(qp->context).qps, &ending);
  destroyed(qp->context, shared.handles > 0 ? "qp_handle" : "qp " + type_rules().at(shared.type).name);
  delete &ending;
  return 0;
}
