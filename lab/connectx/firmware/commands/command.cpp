#include "firmware/commands/command.hpp"

#include <cstdio>
#include <stdexcept>

namespace {

// An object's number is in the third word of the answer that creates it, and of the command that destroys it.
struct ObjectKind {
  u32 create, destroy;
  u32 first = 0, end = 0;  ///< The range of numbers, where it is small.
};
constexpr ObjectKind kObjectKinds[] = {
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

Status allocate_number(Nic& nic, const ObjectKind& kind, Command& command) {
  std::set<u32>& used = nic.numbers[kind.create];
  if (nic.limits.contains(kind.create) && used.size() >= nic.limits[kind.create]) return kLimitsExceeded;
  command.number = kind.end ? kind.first : ++nic.next_number;
  while (used.contains(command.number)) ++command.number;
  if (command.number == kind.end) return kLimitsExceeded;
  used.insert(command.number);
  store32(command.out + 8, command.number);
  return kOk;
}

/// Nothing if the command neither creates nor destroys.
std::optional<Status> update_numbers(Nic& nic, Command& command) {
  for (const ObjectKind& kind : kObjectKinds) {
    if (command.opcode == kind.create) return allocate_number(nic, kind, command);
    if (command.opcode == kind.destroy) return nic.numbers[kind.create].erase(command.number) ? kOk : kBadResource;
  }
  return std::nullopt;
}

Status execute_in_group(Nic& nic, Command& command) {
  const std::optional<Status> numbered = update_numbers(nic, command);
  if (numbered && *numbered != kOk) return *numbered;
  for (auto* group : {execute_on_device, execute_on_vport, execute_on_resource, execute_on_qp, execute_on_netdev}) {
    const std::optional<Status> status = group(nic, command);
    if (!status) continue;
    if (*status != kOk && nic.numbers.contains(command.opcode)) nic.numbers[command.opcode].erase(command.number);
    return *status;
  }
  if (numbered) return kOk;  // Such an object, a PD for one, is only a number.
  std::fprintf(stderr, "connectx %u: %s is not modelled\n", nic.index, opcode_name(command.opcode).c_str());
  return kBadOpcode;
}

}  // namespace

Buffer Command::pages(const u8* list, unsigned page_shift, u64 offset_in_64ths) const {
  Buffer buffer{{}, page_shift, offset_in_64ths << (page_shift - 6)};
  for (; list + 8 <= in + in_size; list += 8) buffer.pages.push_back(load64(list) & ~0xfffULL);
  return buffer;
}

Ring Command::work_queue(const u8* wq, unsigned record_offset) const {
  Ring ring{pages(AT(wq, wq, pas), 12 + GET(wq, wq, log_wq_pg_sz), GET(wq, wq, page_offset))};
  ring.log_size = GET(wq, wq, log_wq_sz);
  ring.log_stride = GET(wq, wq, log_wq_stride);
  ring.record = memory + GET(wq, wq, dbr_addr) + record_offset;
  return ring;
}

Answer execute(Nic& nic, Command command) {
  ++nic.command_counts[{command.opcode, command.opcode == OP(ACCESS_REG) ? command.number & 0xffff : 0}];
  if (nic.faults.failing.contains(command.opcode)) return nic.faults.failing[command.opcode];
  try {
    return {execute_in_group(nic, command), 0};
  } catch (const std::out_of_range&) {
    return {kBadResource, 0};
  }
}
