// Commands for the whole device: start-up, capabilities, registers and counters.
#include <cstring>

#include "firmware/commands/command.hpp"
#include "firmware/registers.hpp"

namespace {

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

Status access_register_by_command(Nic& nic, const Command& command) {
  constexpr std::size_t kHeader = 16;
  const bool write = GET(access_register_in, command.in, op_mod) == 0;
  const std::size_t size = command.in_size - kHeader;
  std::memcpy(command.out + kHeader, command.in + kHeader, size);
  const RegisterStatus status = access_register(nic, command.number & 0xffff, write, command.out + kHeader, size);
  return status == RegisterStatus::Done ? kOk : kBadParameter;
}

}  // namespace

std::optional<Status> execute_on_device(Nic& nic, const Command& command) {
  const u8* in = command.in;
  u8* out = command.out;
  const auto answer_with = [&](const u8* page) { std::memcpy(out + 8, page + 8, kPageSize - 8); };
  switch (command.opcode) {
    case OP(ENABLE_HCA):
      static_cast<Objects&>(nic) = {};
      nic.driver_changed = true;  // It now reads the capabilities, which may not be the saved ones.
      break;
    case OP(QUERY_ISSI): PUT(query_issi_out, out, supported_issi_dw0, 2); break;
    case OP(QUERY_HCA_CAP):
      std::memcpy(AT(query_hca_cap_out, out, capability),
                  nic.page(capability_page(GET(query_hca_cap_in, in, op_mod) >> 1)), kPageSize);
      break;
    case OP(QUERY_ADAPTER):
      std::memcpy(AT(query_adapter_out, out, query_adapter_struct), nic.page("query_adapter_param_block"),
                  SIZE(query_adapter_param_block));
      break;
    case OP(QUERY_SPECIAL_CONTEXTS): answer_with(nic.page("query_special_contexts_out")); break;
    case OP(ACCESS_REG): return access_register_by_command(nic, command);

    case OP(ALLOC_Q_COUNTER): std::memset(nic.counter_set(command.number), 0, kPageSize); break;
    case OP(QUERY_Q_COUNTER): answer_with(nic.counter_set(GET(query_q_counter_in, in, counter_set_id))); break;
    case OP(QUERY_VPORT_COUNTER): answer_with(nic.page("query_vport_counter_out")); break;
    case OP(QUERY_CONG_STATISTICS): answer_with(nic.page("query_cong_statistics_out")); break;
    case OP(QUERY_VNIC_ENV): answer_with(nic.page("query_vnic_env_out")); break;

    // An answer of zeros serves these. The driver sends MANAGE_PAGES even when no page is wanted.
    case OP(NOP):
    case OP(SET_ISSI):
    case OP(SET_HCA_CAP):
    case OP(QUERY_PAGES):
    case OP(MANAGE_PAGES):
    case OP(INIT_HCA):
    case OP(TEARDOWN_HCA):
    case OP(DISABLE_HCA):
    case OP(SET_DRIVER_VERSION):
    case OP(QUERY_CONG_PARAMS):
    case OP(QUERY_CONG_STATUS): break;
    default: return std::nullopt;
  }
  return kOk;
}
