// Commands for QPs and their multicast groups.
#include <algorithm>
#include <cstring>

#include "firmware/commands/command.hpp"
#include "firmware/rdma/work_queues.hpp"

namespace {

#define QPC(member) FIELD(qpc, member)
#define PATH(member) FIELD(qpc, primary_address_path.member)

struct Transition {
  QpState from, to;
  std::vector<Field> fields;  ///< What it always takes from the command.
};

const std::map<u32, Transition> kTransitions{
    {OP(RST2INIT_QP),
     {kReset,
      kInit,
      {PATH(pkey_index), PATH(vhca_port_num), QPC(q_key), QPC(rre), QPC(rwe), QPC(rae), QPC(counter_set_id)}}},
    {OP(INIT2INIT_QP), {kInit, kInit, {}}},
    {OP(INIT2RTR_QP),
     {kInit,
      kRtr,
      {QPC(mtu), QPC(log_msg_max), QPC(remote_qpn), QPC(next_rcv_psn), QPC(min_rnr_nak), QPC(log_rra_max)}}},
    {OP(RTR2RTS_QP),
     {kRtr, kRts, {QPC(next_send_psn), QPC(retry_count), QPC(rnr_retry), QPC(log_sra_max), PATH(ack_timeout)}}},
    {OP(RTS2RTS_QP), {kRts, kRts, {}}},
    {OP(SQERR2RTS_QP), {kSqError, kRts, {}}},
};

// By their bit in opt_param_mask.
constexpr std::pair<unsigned, Field> kOptionalFields[] = {
    {1, QPC(rre)},
    {2, QPC(rae)},
    {3, QPC(rwe)},
    {4, PATH(pkey_index)},
    {5, QPC(q_key)},
    {6, QPC(min_rnr_nak)},
    {16, PATH(vhca_port_num)},
    {25, QPC(counter_set_id)},
};

// The driver checks only XRC against the capabilities.
bool supports(Nic& nic, unsigned service) {
  const u8* capabilities = nic.page("cmd_hca_cap");
  switch (service) {
    case kRc: return GET(cmd_hca_cap, capabilities, rc);
    case kUc: return GET(cmd_hca_cap, capabilities, uc);
    case kUd: return GET(cmd_hca_cap, capabilities, ud);
    default: return true;
  }
}

Status create_qp(Nic& nic, const Command& command) {
  const u8* qpc = AT(create_qp_in, command.in, qpc);
  if (!supports(nic, GET(qpc, qpc, st))) return kBadParameter;
  QueuePair& qp = nic.qps[command.number];
  qp.number = command.number;
  qp.context = qp.created = Bytes(qpc, qpc + SIZE(qpc));
  if (qp.service() == kQp1) nic.qp1 = qp.number;
  if (GET(create_qp_in, command.in, wq_umem_valid)) return kOk;  // A DEVX QP exists, but moves no data.
  Buffer buffer =
      command.pages(AT(create_qp_in, command.in, pas), 12 + GET(qpc, qpc, log_page_size), GET(qpc, qpc, page_offset));
  u8* record = memory + GET(qpc, qpc, dbr_addr);
  if (GET(qpc, qpc, rq_type) == 0) {
    qp.receive = {.buffer = buffer, .record = record};
    qp.receive.log_size = GET(qpc, qpc, log_rq_size);
    qp.receive.log_stride = 4 + GET(qpc, qpc, log_rq_stride);
    buffer.offset += qp.receive.stride() << qp.receive.log_size;
  }
  if (!GET(qpc, qpc, no_sq)) {
    qp.send = {.buffer = buffer, .record = record + 4};
    qp.send.log_size = GET(qpc, qpc, log_sq_size);
  }
  return kOk;
}

Status modify_qp(Nic& nic, QueuePair& qp, const Transition& transition, const u8* in) {
  const u8* wanted = AT(rst2init_qp_in, in, qpc);
  if (qp.state() != transition.from) return kBadQpState;
  if (transition.to == kRtr && !qp.datagram()) {
    const u64 pkey_index = get(qp.qpc(), PATH(pkey_index));
    std::memcpy(AT(qpc, qp.qpc(), primary_address_path), AT(qpc, wanted, primary_address_path), SIZE(ads));
    put(qp.qpc(), PATH(pkey_index), pkey_index);
  }
  for (const Field field : transition.fields) put(qp.qpc(), field, get(wanted, field));
  for (const auto& [bit, field] : kOptionalFields) {
    if (GET(rst2init_qp_in, in, opt_param_mask) >> bit & 1) put(qp.qpc(), field, get(wanted, field));
  }
  PUT(qpc, qp.qpc(), state, transition.to);
  if (qp.service() == kQp1) nic.port_counter_set = GET(qpc, qp.qpc(), counter_set_id);
  if (qp.send.record) nic.qps_by_uar[GET(qpc, qp.qpc(), uar_page)].insert(qp.number);
  return kOk;
}

void reset_qp(Nic& nic, QueuePair& qp) {
  nic.watched_qps.erase(qp.number);
  const auto uar = nic.qps_by_uar.find(GET(qpc, qp.qpc(), uar_page));
  if (uar != nic.qps_by_uar.end() && uar->second.erase(qp.number) && uar->second.empty()) nic.qps_by_uar.erase(uar);
  qp.context = qp.created;
  qp.send.counter = qp.receive.counter = 0;
  qp.forget_retries();
}

void query_qp(const QueuePair& qp, u8* qpc) {
  std::ranges::copy(qp.context, qpc);
  PUT(qpc, qpc, hw_sq_wqebb_counter, qp.send.counter);
  PUT(qpc, qpc, sw_sq_wqebb_counter, qp.send.counter + qp.send.posted());
  PUT(qpc, qpc, hw_rq_counter, qp.receive.counter);
  PUT(qpc, qpc, sw_rq_counter, qp.receive.counter + qp.receive.posted());
}

std::set<u32>& members_of_group(Nic& nic, const u8* in) {
  Gid group;
  std::memcpy(group.data(), AT(attach_to_mcg_in, in, multicast_gid), group.size());
  return nic.multicast[group];
}

}  // namespace

std::optional<Status> execute_on_qp(Nic& nic, const Command& command) {
  const u32 number = command.number;
  if (const auto transition = kTransitions.find(command.opcode); transition != kTransitions.end()) {
    return modify_qp(nic, nic.qps.at(number), transition->second, command.in);
  }
  switch (command.opcode) {
    case OP(CREATE_QP): return create_qp(nic, command);
    case OP(2ERR_QP): enter_error(nic, nic.qps.at(number)); break;
    case OP(2RST_QP): reset_qp(nic, nic.qps.at(number)); break;
    case OP(QUERY_QP): query_qp(nic.qps.at(number), AT(query_qp_out, command.out, qpc)); break;
    case OP(DESTROY_QP):
      reset_qp(nic, nic.qps.at(number));
      nic.qps.erase(number);
      break;
    case OP(ATTACH_TO_MCG): members_of_group(nic, command.in).insert(number); break;
    case OP(DETACH_FROM_MCG): members_of_group(nic, command.in).erase(number); break;
    default: return std::nullopt;
  }
  return kOk;
}
