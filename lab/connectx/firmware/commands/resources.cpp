// Commands for what QPs use: event queues, CQs, memory keys and SRQs.
#include <algorithm>

#include "firmware/commands/command.hpp"
#include "firmware/events.hpp"

namespace {

void create_eq(EventQueue& eq, const Command& command) {
  const u8* eqc = AT(create_eq_in, command.in, eq_context_entry);
  eq.ring.buffer = command.pages(AT(create_eq_in, command.in, pas), 12 + GET(eqc, eqc, log_page_size));
  eq.ring.log_size = GET(eqc, eqc, log_eq_size);
  eq.types = load64(AT(create_eq_in, command.in, event_bitmask));
  eq.vector = GET(eqc, eqc, intr);
}

void create_cq(CompletionQueue& cq, const Command& command) {
  const u8* cqc = AT(create_cq_in, command.in, cq_context);
  cq.context.assign(cqc, cqc + SIZE(cqc));
  if (GET(create_cq_in, command.in, cq_umem_valid)) return;  // A DEVX CQ exists, but gets no completions.
  cq.ring.buffer =
      command.pages(AT(create_cq_in, command.in, pas), 12 + GET(cqc, cqc, log_page_size), GET(cqc, cqc, page_offset));
  cq.ring.log_size = GET(cqc, cqc, log_cq_size);
  cq.ring.log_stride = GET(cqc, cqc, cqe_sz) ? 7 : 6;
  cq.ring.record = memory + GET(cqc, cqc, dbr_addr);
  store32(cq.ring.record + 4, kNotArmed);
}

void create_memory_key(MemoryKey& key, const Command& command) {
  const u8* mkc = AT(create_mkey_in, command.in, memory_key_mkey_entry);
  const unsigned page_shift = std::max<unsigned>(12, GET(mkc, mkc, log_page_size));
  key.context.assign(mkc, mkc + SIZE(mkc));
  key.buffer = command.pages(AT(create_mkey_in, command.in, klm_pas_mtt), page_shift);
  key.buffer.offset = GET(mkc, mkc, start_addr) & ((1ULL << page_shift) - 1);
}

void create_rmp(Srq& srq, const Command& command) {
  const u8* rmpc = AT(create_rmp_in, command.in, ctx);
  srq.context.assign(rmpc, rmpc + SIZE(rmpc));
  srq.ring = command.work_queue(AT(rmpc, rmpc, wq), 0);
  srq.pd = GET(rmpc, rmpc, wq.pd);
}

void create_xrc_srq(Srq& srq, const Command& command) {
  const u8* srqc = AT(create_xrc_srq_in, command.in, xrc_srq_context_entry);
  srq.context.assign(srqc, srqc + SIZE(xrc_srqc));
  srq.ring.buffer = command.pages(AT(create_xrc_srq_in, command.in, pas), 12 + GET(srqc, srqc, log_page_size),
                                  GET(srqc, srqc, page_offset));
  srq.ring.log_size = GET(srqc, srqc, log_srq_size);
  srq.ring.log_stride = 4 + GET(srqc, srqc, log_rq_stride);
  srq.ring.record = memory + GET(srqc, srqc, dbr_addr);
  srq.pd = GET(srqc, srqc, pd);
  srq.xrcd = GET(srqc, srqc, xrcd);
  srq.cq = GET(srqc, srqc, cqn);
  srq.user_index = GET(xrc_srqc, srqc, user_index);
}

}  // namespace

std::optional<Status> execute_on_resource(Nic& nic, const Command& command) {
  using std::ranges::copy;
  const u8* in = command.in;
  u8* out = command.out;
  const u32 number = command.number;
  switch (command.opcode) {
    case OP(CREATE_EQ): create_eq(nic.eqs[number], command); break;
    case OP(DESTROY_EQ): nic.eqs.erase(number); break;

    case OP(CREATE_CQ): create_cq(nic.cqs[number], command); break;
    case OP(QUERY_CQ): copy(nic.cqs.at(number).context, AT(query_cq_out, out, cq_context)); break;
    case OP(MODIFY_CQ): return GET(modify_cq_in, in, op_mod) ? kBadOpcode : kOk;  // Moderation, but no resizing.
    case OP(DESTROY_CQ):
      nic.cqs.erase(number);
      nic.watched_cqs.erase(number);
      break;

    case OP(CREATE_MKEY): create_memory_key(nic.keys[number], command); break;
    case OP(QUERY_MKEY): copy(nic.keys.at(number).context, AT(query_mkey_out, out, memory_key_mkey_entry)); break;
    case OP(DESTROY_MKEY): nic.keys.erase(number); break;

    case OP(CREATE_RMP): create_rmp(nic.srqs[number], command); break;
    case OP(CREATE_XRC_SRQ): create_xrc_srq(nic.srqs[number], command); break;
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
    default: return std::nullopt;
  }
  return kOk;
}
