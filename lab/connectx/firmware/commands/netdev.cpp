// Commands for the netdev's queues and steering.
#include <algorithm>

#include "firmware/commands/command.hpp"

namespace {

// The contexts of an SQ and an RQ keep their state in the same place.
void modify_ethernet_queue(EthernetQueue& queue, const u8* in) {
  const unsigned state = GET(modify_sq_in, in, ctx.state);
  PUT(sqc, queue.context.data(), state, state);
  queue.ready = state == MLX5_SQC_STATE_RDY;
  if (state == MLX5_SQC_STATE_RST) queue.ring.counter = 0;
}

}  // namespace

std::optional<Status> execute_on_netdev(Nic& nic, const Command& command) {
  const u32 number = command.number;
  switch (command.opcode) {
    case OP(CREATE_SQ): {
      const u8* sqc = AT(create_sq_in, command.in, ctx);
      nic.sqs[number] = {{sqc, sqc + SIZE(sqc)}, command.work_queue(AT(sqc, sqc, wq), 4), u32(GET(sqc, sqc, cqn))};
      break;
    }
    case OP(CREATE_RQ): {
      const u8* rqc = AT(create_rq_in, command.in, ctx);
      nic.rqs[number] = {{rqc, rqc + SIZE(rqc)}, command.work_queue(AT(rqc, rqc, wq), 0), u32(GET(rqc, rqc, cqn))};
      break;
    }
    case OP(MODIFY_SQ): modify_ethernet_queue(nic.sqs.at(number), command.in); break;
    case OP(MODIFY_RQ): modify_ethernet_queue(nic.rqs.at(number), command.in); break;
    case OP(QUERY_SQ): std::ranges::copy(nic.sqs.at(number).context, AT(query_sq_out, command.out, sq_context)); break;
    case OP(QUERY_RQ): std::ranges::copy(nic.rqs.at(number).context, AT(query_rq_out, command.out, rq_context)); break;
    case OP(DESTROY_SQ): nic.sqs.erase(number); break;
    case OP(DESTROY_RQ): nic.rqs.erase(number); break;

    // Steering is accepted and ignored.
    case OP(CREATE_FLOW_TABLE):
    case OP(CREATE_FLOW_GROUP):
    case OP(ALLOC_FLOW_COUNTER): store32(command.out + 8, nic.next_number++); break;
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
    case OP(MODIFY_RQT): break;
    default: return std::nullopt;
  }
  return kOk;
}
