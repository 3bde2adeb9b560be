// Commands for the port's state and addresses. The HCA vport is InfiniBand's, and the NIC vport Ethernet's.
#include <cstring>

#include "firmware/commands/command.hpp"
#include "firmware/port.hpp"

namespace {

// There is no subnet management agent, so every attribute is unsupported.
void refuse_mad(const u8* request, u8* response) {
  constexpr u8 kGetResponse = 0x81;
  constexpr u16 kUnsupportedAttribute = 0xc;
  std::memcpy(response, request, 256);
  response[3] = kGetResponse;
  store16(response + 4, kUnsupportedAttribute);
}

}  // namespace

std::optional<Status> execute_on_vport(Nic& nic, const Command& command) {
  const u8* in = command.in;
  u8* out = command.out;
  switch (command.opcode) {
    case OP(QUERY_HCA_VPORT_CONTEXT):
      std::memcpy(AT(query_hca_vport_context_out, out, hca_vport_context), nic.page("hca_vport_context"),
                  SIZE(hca_vport_context));
      break;
    case OP(QUERY_HCA_VPORT_GID):
      PUT(query_hca_vport_gid_out, out, gids_num, 1);
      // The other entries have the subnet prefix and no GUID.
      std::memcpy(out + 16, infiniband_gid(nic).data(), GET(query_hca_vport_gid_in, in, gid_index) == 0 ? 16 : 8);
      break;
    case OP(QUERY_HCA_VPORT_PKEY): store32(out + 16, GET(query_hca_vport_pkey_in, in, pkey_index) ? 0 : 0xffff); break;
    case OP(MAD_IFC): refuse_mad(AT(mad_ifc_in, in, mad), AT(mad_ifc_out, out, response_mad_packet)); break;

    case OP(QUERY_NIC_VPORT_CONTEXT):
      std::memcpy(AT(query_nic_vport_context_out, out, nic_vport_context), nic.page("nic_vport_context"),
                  SIZE(nic_vport_context));
      break;
    case OP(MODIFY_NIC_VPORT_CONTEXT):
      if (GET(modify_nic_vport_context_in, in, field_select.mtu)) {
        PUT(nic_vport_context, nic.page("nic_vport_context"), mtu,
            GET(modify_nic_vport_context_in, in, nic_vport_context.mtu));
      }
      break;
    case OP(QUERY_VPORT_STATE): PUT(query_vport_state_out, out, state, nic.link_up()); break;
    case OP(SET_ROCE_ADDRESS): {
      const u8* address = AT(set_roce_address_in, in, roce_address);
      nic.roce_addresses[GET(set_roce_address_in, in, roce_address_index)].assign(address,
                                                                                  address + SIZE(roce_addr_layout));
      break;
    }

    case OP(MODIFY_VPORT_STATE):
    case OP(MODIFY_HCA_VPORT_CONTEXT): break;
    default: return std::nullopt;
  }
  return kOk;
}
