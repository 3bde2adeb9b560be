// The initialization segment, the command queue and the commands.
#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "model.hpp"

namespace {

enum Status : u8 {
  kOk,
  kInternalError,
  kBadOpcode,
  kBadParameter,
  kBadResource = 5,
  kLimitsExceeded = 8,
  kBadQpState = 0x10
};
constexpr u32 kQueueShape = 0x56;  // 32 slots of 64 bytes
constexpr u32 kInterfaceDisabled = 1 << 8, kInterfaceReset = 7 << 8;

#define OP(name) MLX5_CMD_OP_##name

// Objects with a number, which is in the third dword of both the answer to one command and the other command.
struct Kind {
  u32 create, destroy;
  u32 first = 0, end = 0;  // the range of numbers, where it is small
};
const Kind kKinds[] = {
    {OP(ALLOC_UAR), OP(DEALLOC_UAR), 16, 2048},
    {OP(ALLOC_Q_COUNTER), OP(DEALLOC_Q_COUNTER), 1, 256},
    {OP(CREATE_EQ), OP(DESTROY_EQ), 4, 256},
    {OP(CREATE_UCTX), OP(DESTROY_UCTX), 1, 65535},
    {OP(ALLOC_PD), OP(DEALLOC_PD)},
    {OP(ALLOC_XRCD), OP(DEALLOC_XRCD)},
    {OP(ALLOC_TRANSPORT_DOMAIN), OP(DEALLOC_TRANSPORT_DOMAIN)},
    {OP(CREATE_UMEM), OP(DESTROY_UMEM)},
    {OP(CREATE_MKEY), OP(DESTROY_MKEY)},
    {OP(CREATE_CQ), OP(DESTROY_CQ)},
    {OP(CREATE_QP), OP(DESTROY_QP)},
    {OP(CREATE_RMP), OP(DESTROY_RMP)},
    {OP(CREATE_XRC_SRQ), OP(DESTROY_XRC_SRQ)},
    {OP(CREATE_SQ), OP(DESTROY_SQ)},
    {OP(CREATE_RQ), OP(DESTROY_RQ)},
    {OP(CREATE_TIS), OP(DESTROY_TIS)},
    {OP(CREATE_TIR), OP(DESTROY_TIR)},
    {OP(CREATE_RQT), OP(DESTROY_RQT)},
};

struct Command {
  Bytes in, out;  // both padded, so that any fixed layout can be read or written
  size_t in_size, out_size;

  Buffer pages(const u8* list, unsigned page_shift, u64 offset_64ths = 0) const {
    Buffer buffer{{}, page_shift, offset_64ths << (page_shift - 6)};
    for (; list + 8 <= in.data() + in_size; list += 8) buffer.pages.push_back(load64(list) & ~0xfffULL);
    return buffer;
  }

  Ring work_queue(const u8* wq, unsigned record_offset) const {
    return {pages(AT(wq, wq, pas), 12 + GET(wq, wq, log_wq_pg_sz), GET(wq, wq, page_offset)),
            unsigned(GET(wq, wq, log_wq_sz)), unsigned(GET(wq, wq, log_wq_stride)),
            memory + GET(wq, wq, dbr_addr) + record_offset};
  }
};

void create_qp(Nic& nic, u32 number, Command& command) {
  const u8 *in = command.in.data(), *qpc = AT(create_qp_in, in, qpc);
  QueuePair& qp = nic.qps[number];
  qp.number = number;
  qp.context = qp.created = Bytes(qpc, qpc + SIZE(qpc));
  if (qp.service() == kQp1) nic.qp1 = number;
  if (GET(create_qp_in, in, wq_umem_valid)) return;  // a DEVX QP exists, but moves no data
  Buffer buffer =
      command.pages(AT(create_qp_in, in, pas), 12 + GET(qpc, qpc, log_page_size), GET(qpc, qpc, page_offset));
  u8* record = memory + GET(qpc, qpc, dbr_addr);
  if (GET(qpc, qpc, rq_type) == 0) {
    qp.receive = {buffer, unsigned(GET(qpc, qpc, log_rq_size)), unsigned(4 + GET(qpc, qpc, log_rq_stride)), record};
    buffer.offset += 1ULL << (qp.receive.log_size + qp.receive.log_stride);
  }
  if (!GET(qpc, qpc, no_sq)) qp.send = {buffer, unsigned(GET(qpc, qpc, log_sq_size)), 6, record + 4};
}

void forget_qp(Nic& nic, QueuePair& qp) {
  nic.watched_qps.erase(qp.number);
  const auto uar = nic.qps_by_uar.find(GET(qpc, qp.qpc(), uar_page));
  if (uar != nic.qps_by_uar.end() && uar->second.erase(qp.number) && uar->second.empty()) nic.qps_by_uar.erase(uar);
}

// A transition takes its own fields from the command, and those that the optional mask names.
Status modify_qp(Nic& nic, QueuePair& qp, u32 opcode, const u8* in) {
#define QPC(member) FIELD(qpc, member)
#define PATH(member) FIELD(qpc, primary_address_path.member)
  static const struct {
    u32 opcode;
    unsigned from, to;
    std::vector<Field> fields;
  } transitions[] = {
      {OP(RST2INIT_QP),
       kReset,
       kInit,
       {PATH(pkey_index), PATH(vhca_port_num), QPC(q_key), QPC(rre), QPC(rwe), QPC(rae), QPC(counter_set_id)}},
      {OP(INIT2INIT_QP), kInit, kInit, {}},
      {OP(INIT2RTR_QP),
       kInit,
       kRtr,
       {QPC(mtu), QPC(log_msg_max), QPC(remote_qpn), QPC(next_rcv_psn), QPC(min_rnr_nak), QPC(log_rra_max)}},
      {OP(RTR2RTS_QP),
       kRtr,
       kRts,
       {QPC(next_send_psn), QPC(retry_count), QPC(rnr_retry), QPC(log_sra_max), PATH(ack_timeout)}},
      {OP(RTS2RTS_QP), kRts, kRts, {}},
      {OP(SQERR2RTS_QP), kSqError, kRts, {}},
  };
  static const std::pair<unsigned, Field> optional[] = {{1, QPC(rre)},
                                                        {2, QPC(rae)},
                                                        {3, QPC(rwe)},
                                                        {4, PATH(pkey_index)},
                                                        {5, QPC(q_key)},
                                                        {6, QPC(min_rnr_nak)},
                                                        {16, PATH(vhca_port_num)},
                                                        {25, QPC(counter_set_id)}};

  const u8* wanted = AT(rst2init_qp_in, in, qpc);
  const auto& step = *std::ranges::find(transitions, opcode, [](auto& each) { return each.opcode; });
  if (qp.state() != step.from) return kBadQpState;
  if (opcode == OP(INIT2RTR_QP) && qp.service() != kUd && qp.service() <= kXrc) {
    const u64 pkey_index = get(qp.qpc(), PATH(pkey_index));
    memcpy(AT(qpc, qp.qpc(), primary_address_path), AT(qpc, wanted, primary_address_path), SIZE(ads));
    put(qp.qpc(), PATH(pkey_index), pkey_index);
  }
  for (Field field : step.fields) put(qp.qpc(), field, get(wanted, field));
  for (auto [bit, field] : optional)
    if (GET(rst2init_qp_in, in, opt_param_mask) >> bit & 1) put(qp.qpc(), field, get(wanted, field));
  PUT(qpc, qp.qpc(), state, step.to);
  if (qp.service() == kQp1) nic.port_counter_set = GET(qpc, qp.qpc(), counter_set_id);
  if (qp.send.record) nic.qps_by_uar[GET(qpc, qp.qpc(), uar_page)].insert(qp.number);
  return kOk;
}

const char* capability_page(unsigned type) {
  switch (type) {
    case 0: return "cmd_hca_cap";
    case 1: return "per_protocol_networking_offload_caps";
    case 3: return "atomic_caps";
    case 4: return "roce_cap";
    case 7: return "flow_table_nic_cap";
    case 0xc: return "qos_cap";
    case 0xd: return "debug_cap";
    default: return "no capabilities";
  }
}

Status execute(Nic& nic, u32 opcode, u32 number, Command& command) {
  u8 *in = command.in.data(), *out = command.out.data();
  const auto answer = [&](const u8* page) { memcpy(out + 8, page + 8, 4088); };
  const auto copy = [](const Bytes& context, u8* to) { std::ranges::copy(context, to); };
  switch (opcode) {
    case OP(ENABLE_HCA): static_cast<Objects&>(nic) = {}; break;
    case OP(QUERY_ISSI): PUT(query_issi_out, out, supported_issi_dw0, 2); break;
    case OP(QUERY_HCA_CAP):
      memcpy(AT(query_hca_cap_out, out, capability), nic.page(capability_page(GET(query_hca_cap_in, in, op_mod) >> 1)),
             4096);
      break;
    case OP(QUERY_ADAPTER):
      memcpy(AT(query_adapter_out, out, query_adapter_struct), nic.page("query_adapter_param_block"),
             SIZE(query_adapter_param_block));
      break;
    case OP(QUERY_SPECIAL_CONTEXTS): answer(nic.page("query_special_contexts_out")); break;
    case OP(ACCESS_REG):
      if (GET(access_register_in, in, op_mod) == 0 && (number & 0xffff) != 0xc000) nic.driver_changed = true;
      memcpy(out + 16, in + 16, command.in_size - 16);
      return access_register(nic, number & 0xffff, GET(access_register_in, in, op_mod) == 0, out + 16,
                             command.in_size - 16)
                 ? kOk
                 : kBadParameter;

    case OP(QUERY_HCA_VPORT_CONTEXT):
      memcpy(AT(query_hca_vport_context_out, out, hca_vport_context), nic.page("hca_vport_context"),
             SIZE(hca_vport_context));
      break;
    case OP(QUERY_HCA_VPORT_GID):
      PUT(query_hca_vport_gid_out, out, gids_num, 1);
      store16(out + 16, 0xfe80);
      if (GET(query_hca_vport_gid_in, in, gid_index) == 0)
        memcpy(out + 24, AT(hca_vport_context, nic.page("hca_vport_context"), port_guid), 8);
      break;
    case OP(QUERY_HCA_VPORT_PKEY): store32(out + 16, GET(query_hca_vport_pkey_in, in, pkey_index) ? 0 : 0xffff); break;
    case OP(MAD_IFC):  // there is no subnet management agent: every attribute is unsupported
      memcpy(out + 16, in + 16, 256);
      out[16 + 3] = 0x81;
      store16(out + 16 + 4, 0xc);
      break;
    case OP(QUERY_NIC_VPORT_CONTEXT):
      memcpy(AT(query_nic_vport_context_out, out, nic_vport_context), nic.page("nic_vport_context"),
             SIZE(nic_vport_context));
      break;
    case OP(MODIFY_NIC_VPORT_CONTEXT):
      if (GET(modify_nic_vport_context_in, in, field_select.mtu))
        PUT(nic_vport_context, nic.page("nic_vport_context"), mtu,
            GET(modify_nic_vport_context_in, in, nic_vport_context.mtu));
      break;
    case OP(QUERY_VPORT_STATE): PUT(query_vport_state_out, out, state, nic.link_up()); break;
    case OP(SET_ROCE_ADDRESS):
      nic.roce_addresses[GET(set_roce_address_in, in, roce_address_index)].assign(in + 16,
                                                                                  in + 16 + SIZE(roce_addr_layout));
      break;

    case OP(ALLOC_Q_COUNTER): memset(nic.counter_set(number), 0, 4096); break;
    case OP(QUERY_Q_COUNTER): answer(nic.counter_set(GET(query_q_counter_in, in, counter_set_id))); break;
    case OP(QUERY_VPORT_COUNTER): answer(nic.page("query_vport_counter_out")); break;
    case OP(QUERY_CONG_STATISTICS): answer(nic.page("query_cong_statistics_out")); break;
    case OP(QUERY_VNIC_ENV): answer(nic.page("query_vnic_env_out")); break;

    case OP(CREATE_EQ): {
      const u8* eqc = AT(create_eq_in, in, eq_context_entry);
      nic.eqs[number] = {{command.pages(AT(create_eq_in, in, pas), 12 + GET(eqc, eqc, log_page_size)),
                          unsigned(GET(eqc, eqc, log_eq_size))},
                         load64(AT(create_eq_in, in, event_bitmask)),
                         unsigned(GET(eqc, eqc, intr))};
      break;
    }
    case OP(DESTROY_EQ): nic.eqs.erase(number); break;

    case OP(CREATE_CQ): {
      const u8* cqc = AT(create_cq_in, in, cq_context);
      CompletionQueue& cq = nic.cqs[number];
      cq.context.assign(cqc, cqc + SIZE(cqc));
      if (GET(create_cq_in, in, cq_umem_valid)) break;
      cq.ring = {
          command.pages(AT(create_cq_in, in, pas), 12 + GET(cqc, cqc, log_page_size), GET(cqc, cqc, page_offset)),
          unsigned(GET(cqc, cqc, log_cq_size)), GET(cqc, cqc, cqe_sz) ? 7U : 6U, memory + GET(cqc, cqc, dbr_addr)};
      store32(cq.ring.record + 4, kNotArmed);
      break;
    }
    case OP(QUERY_CQ): copy(nic.cqs.at(number).context, AT(query_cq_out, out, cq_context)); break;
    case OP(MODIFY_CQ): return GET(modify_cq_in, in, op_mod) ? kBadOpcode : kOk;  // moderation, but no resizing
    case OP(DESTROY_CQ): nic.cqs.erase(number), nic.watched_cqs.erase(number); break;

    case OP(CREATE_MKEY): {
      const u8* mkc = AT(create_mkey_in, in, memory_key_mkey_entry);
      const unsigned page_shift = std::max<unsigned>(12, GET(mkc, mkc, log_page_size));
      MemoryKey& key =
          nic.keys[number] = {{mkc, mkc + SIZE(mkc)}, command.pages(AT(create_mkey_in, in, klm_pas_mtt), page_shift)};
      key.buffer.offset = GET(mkc, mkc, start_addr) & ((1ULL << page_shift) - 1);
      break;
    }
    case OP(QUERY_MKEY): copy(nic.keys.at(number).context, AT(query_mkey_out, out, memory_key_mkey_entry)); break;
    case OP(DESTROY_MKEY): nic.keys.erase(number); break;

    case OP(CREATE_RMP): {
      const u8 *rmpc = AT(create_rmp_in, in, ctx), *wq = AT(rmpc, rmpc, wq);
      nic.srqs[number] = {{rmpc, rmpc + SIZE(rmpc)}, command.work_queue(wq, 0), u32(GET(wq, wq, pd))};
      break;
    }
    case OP(CREATE_XRC_SRQ): {
      const u8* srqc = AT(create_xrc_srq_in, in, xrc_srq_context_entry);
      nic.srqs[number] = {{srqc, srqc + SIZE(xrc_srqc)},
                          {command.pages(AT(create_xrc_srq_in, in, pas), 12 + GET(srqc, srqc, log_page_size),
                                         GET(srqc, srqc, page_offset)),
                           unsigned(GET(srqc, srqc, log_srq_size)), unsigned(4 + GET(srqc, srqc, log_rq_stride)),
                           memory + GET(srqc, srqc, dbr_addr)},
                          u32(GET(srqc, srqc, pd)),
                          u32(GET(srqc, srqc, xrcd)),
                          u32(GET(srqc, srqc, cqn)),
                          u32(GET(xrc_srqc, srqc, user_index))};
      break;
    }
    case OP(MODIFY_RMP): nic.srqs.at(number).limit = GET(modify_rmp_in, in, ctx.wq.lwm); break;
    case OP(ARM_XRC_SRQ): nic.srqs.at(number).limit = GET(arm_xrc_srq_in, in, lwm); break;
    case OP(QUERY_RMP):
      copy(nic.srqs.at(number).context, AT(query_rmp_out, out, rmp_context));
      PUT(query_rmp_out, out, rmp_context.wq.lwm, nic.srqs.at(number).limit);
      break;
    case OP(QUERY_XRC_SRQ):
      copy(nic.srqs.at(number).context, AT(query_xrc_srq_out, out, xrc_srq_context_entry));
      PUT(query_xrc_srq_out, out, xrc_srq_context_entry.lwm, nic.srqs.at(number).limit);
      break;
    case OP(DESTROY_RMP):
    case OP(DESTROY_XRC_SRQ): nic.srqs.erase(number); break;

    case OP(CREATE_QP): create_qp(nic, number, command); break;
    case OP(RST2INIT_QP):
    case OP(INIT2INIT_QP):
    case OP(INIT2RTR_QP):
    case OP(RTR2RTS_QP):
    case OP(RTS2RTS_QP):
    case OP(SQERR2RTS_QP): return modify_qp(nic, nic.qps.at(number), opcode, in);
    case OP(2ERR_QP): enter_error(nic, nic.qps.at(number)); break;
    case OP(2RST_QP): {
      QueuePair& qp = nic.qps.at(number);
      forget_qp(nic, qp);
      qp.context = qp.created;
      qp.send.counter = qp.receive.counter = qp.retry_at = qp.timeouts = qp.rnr_naks = 0;
      break;
    }
    case OP(QUERY_QP): {
      QueuePair& qp = nic.qps.at(number);
      u8* qpc = AT(query_qp_out, out, qpc);
      copy(qp.context, qpc);
      PUT(qpc, qpc, hw_sq_wqebb_counter, qp.send.counter);
      PUT(qpc, qpc, sw_sq_wqebb_counter, qp.send.counter + qp.send.posted());
      PUT(qpc, qpc, hw_rq_counter, qp.receive.counter);
      PUT(qpc, qpc, sw_rq_counter, qp.receive.counter + qp.receive.posted());
      break;
    }
    case OP(DESTROY_QP): forget_qp(nic, nic.qps.at(number)), nic.qps.erase(number); break;

    case OP(ATTACH_TO_MCG):
    case OP(DETACH_FROM_MCG): {
      Gid group;
      memcpy(group.data(), AT(attach_to_mcg_in, in, multicast_gid), 16);
      if (opcode == OP(ATTACH_TO_MCG))
        nic.multicast[group].insert(number);
      else
        nic.multicast[group].erase(number);
      break;
    }

    case OP(CREATE_SQ): {
      const u8* sqc = AT(create_sq_in, in, ctx);
      nic.sqs[number] = {{sqc, sqc + SIZE(sqc)}, command.work_queue(AT(sqc, sqc, wq), 4), u32(GET(sqc, sqc, cqn))};
      break;
    }
    case OP(CREATE_RQ): {
      const u8* rqc = AT(create_rq_in, in, ctx);
      nic.rqs[number] = {{rqc, rqc + SIZE(rqc)}, command.work_queue(AT(rqc, rqc, wq), 0), u32(GET(rqc, rqc, cqn))};
      break;
    }
    case OP(MODIFY_SQ):
    case OP(MODIFY_RQ): {  // the two contexts keep their state in the same place
      EthernetQueue& queue = (opcode == OP(MODIFY_SQ) ? nic.sqs : nic.rqs).at(number);
      const unsigned state = GET(modify_sq_in, in, ctx.state);
      PUT(sqc, queue.context.data(), state, state);
      queue.ready = state == MLX5_SQC_STATE_RDY;
      if (state == MLX5_SQC_STATE_RST) queue.ring.counter = 0;
      break;
    }
    case OP(QUERY_SQ): copy(nic.sqs.at(number).context, AT(query_sq_out, out, sq_context)); break;
    case OP(QUERY_RQ): copy(nic.rqs.at(number).context, AT(query_rq_out, out, rq_context)); break;
    case OP(DESTROY_SQ): nic.sqs.erase(number); break;
    case OP(DESTROY_RQ): nic.rqs.erase(number); break;

    // Steering is accepted and ignored.
    case OP(CREATE_FLOW_TABLE):
    case OP(CREATE_FLOW_GROUP):
    case OP(ALLOC_FLOW_COUNTER): store32(out + 8, nic.next_number++); break;
    case OP(DESTROY_FLOW_TABLE):
    case OP(DESTROY_FLOW_GROUP):
    case OP(DEALLOC_FLOW_COUNTER):
    case OP(QUERY_FLOW_COUNTER):
    case OP(MODIFY_FLOW_TABLE):
    case OP(SET_FLOW_TABLE_ROOT):
    case OP(SET_FLOW_TABLE_ENTRY):
    case OP(DELETE_FLOW_TABLE_ENTRY):
    case OP(MODIFY_TIR):
    case OP(MODIFY_TIS):
    case OP(MODIFY_RQT):
    // An answer of zeros serves these.
    case OP(NOP):
    case OP(SET_ISSI):
    case OP(SET_HCA_CAP):
    case OP(QUERY_PAGES):
    case OP(INIT_HCA):
    case OP(TEARDOWN_HCA):
    case OP(MANAGE_PAGES):
    case OP(DISABLE_HCA):
    case OP(SET_DRIVER_VERSION):
    case OP(MODIFY_VPORT_STATE):
    case OP(MODIFY_HCA_VPORT_CONTEXT):
    case OP(QUERY_CONG_PARAMS):
    case OP(QUERY_CONG_STATUS): break;

    default:
      if (std::ranges::any_of(kKinds, [&](auto& kind) { return opcode == kind.create || opcode == kind.destroy; }))
        break;
      fprintf(stderr, "connectx %u: %s is not modelled\n", nic.index, opcode_name(opcode).c_str());
      return kBadOpcode;
  }
  return kOk;
}

// Applies injected faults and limits, and keeps the books of numbered objects.
Fault dispatch(Nic& nic, u32 opcode, Command& command) {
  u32 number = load32(&command.in[8]) & 0xffffff;
  ++nic.tally[opcode << 16 | (opcode == OP(ACCESS_REG) ? number & 0xffff : 0)];
  if (nic.failing.contains(opcode)) return nic.failing[opcode];
  for (const Kind& kind : kKinds) {
    if (opcode == kind.destroy && !nic.numbers[kind.create].erase(number)) return {kBadResource, 0};
    if (opcode != kind.create) continue;
    std::set<u32>& used = nic.numbers[opcode];
    if (nic.limits.contains(opcode) && used.size() >= nic.limits[opcode]) return {kLimitsExceeded, 0};
    for (number = kind.end ? kind.first : ++nic.next_number; used.contains(number);) ++number;
    if (number == kind.end) return {kLimitsExceeded, 0};
    used.insert(number);
    store32(&command.out[8], number);
  }
  try {
    return {execute(nic, opcode, number, command), 0};
  } catch (const std::out_of_range&) {
    return {kBadResource, 0};
  }
}

// The first 16 bytes of a message are in the slot, and the rest in a chain of 512-byte mailboxes.
void move_message(u8* first, u64 mailbox, u8* message, size_t size, bool store) {
  store ? memcpy(first, message, 16) : memcpy(message, first, 16);
  for (size_t done = 16; done < size; done += 512, mailbox = load64(memory + mailbox + 560)) {
    const size_t part = std::min<size_t>(512, size - done);
    store ? memcpy(memory + mailbox, message + done, part) : memcpy(message + done, memory + mailbox, part);
  }
}

void serve(Nic& nic, unsigned index, u8* slot) {
  const u64 timeout = load32(nic.bar + kTimeouts) ? load32(nic.bar + kTimeouts) : 60'000;
  if (now - nic.rung_at[index] > timeout * 1000) {  // the driver may have freed the mailboxes, so leave them alone
    slot[32] = kInternalError;
    __atomic_store_n(slot + 63, 0, __ATOMIC_RELEASE);
    return post_event(nic, kCommandDone, 0, {1U << index});
  }
  Command command{{}, {}, load32(slot + 4), load32(slot + 56)};
  command.in.resize(command.in_size + 512);
  command.out.resize(std::max(command.in_size, command.out_size) + 4352);
  move_message(slot + 16, load64(slot + 8), command.in.data(), command.in_size, false);
  const size_t queues = nic.eqs.size();
  const Fault result = dispatch(nic, load16(slot + 16), command);
  if (result.status != kOk) nic.driver_changed = true;  // debugfs keeps the failure
  command.out[0] = result.status;
  store32(&command.out[4], result.syndrome);
  move_message(slot + 32, load64(slot + 48), command.out.data(), command.out_size, true);
  __atomic_store_n(slot + 63, 0, __ATOMIC_RELEASE);
  // The driver polls for the command that creates its first event queue.
  if (queues) post_event(nic, kCommandDone, 0, {1U << index});
}

}  // namespace

std::string opcode_name(u32 opcode) {
  for (const named_opcode* each = named_opcodes; each->name; ++each)
    if (each->opcode == opcode) return each->name;
  return std::to_string(opcode);
}

void reset(Nic& nic) {
  static_cast<Objects&>(nic) = {};
  nic.command_queue = nic.rung = 0;
  nic.heartbeat = true;
  memset(nic.bar + kHealth, 0, 64);
  store32(nic.bar, 39 << 16 | 28);  // firmware 28.39.1002
  store32(nic.bar + 4, 5 << 16 | 1002);
  store32(nic.bar + kHealth - 4, 1 << 30);  // ready, and able to reset
  store32(nic.bar + kQueueLow, kInterfaceDisabled | kQueueShape);
}

bool poll_commands(Nic& nic) {
  if (nic.heartbeat) store32(nic.bar + 0x1010, now >> 10 & 0xffffff);
  store32(nic.bar + 0x1000, now * 1000 >> 32);
  store32(nic.bar + 0x1004, now * 1000);

  const u32 doorbell = take32(nic.bar + RAM_PCI_DOORBELL + 4), low = load32(nic.bar + kQueueLow);
  if ((low & 0xfff) == 0) {  // the driver has written an address over the queue's shape
    nic.command_queue = u64(load32(nic.bar + kQueueHigh)) << 32 | low;
    nic.rung = 0;
    store32(nic.bar + kQueueLow, low | kQueueShape);
  } else if ((low & kInterfaceReset) == kInterfaceReset && low != ~0U) {
    reset(nic);
  }
  if (!nic.command_queue) return false;
  const auto slot = [&](unsigned index) { return memory + nic.command_queue + index * 64; };

  // Not the ownership bits: the driver sets one before it is ready for the answer, and an early answer corrupts it.
  nic.rung |= doorbell;
  for (u32 left = doorbell; left; left &= left - 1) nic.rung_at[__builtin_ctz(left)] = now;
  bool busy = false;
  for (u32 left = nic.rung; left; left &= left - 1) {
    const unsigned index = __builtin_ctz(left);
    if (nic.hung.contains(0) || nic.hung.contains(load16(slot(index) + 16))) continue;
    if (!nic.command_due) nic.command_due = now + nic.command_delay;
    if (now < nic.command_due) break;
    nic.command_due = 0;
    nic.rung &= ~(1U << index);
    if (slot(index)[63] & 1) serve(nic, index, slot(index));
    busy = true;
  }
  return busy;
}
