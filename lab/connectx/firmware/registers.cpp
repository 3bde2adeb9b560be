#include "firmware/registers.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "firmware/port.hpp"

namespace {

// Any other register is a page that keeps what is written to it.
enum Register {
  kQtct = 0x400a,
  kRoceAccl = 0x402c,
  kPmtu = 0x5003,
  kPtys = 0x5004,
  kPaos = 0x5006,
  kPfcc = 0x5007,
  kPpcnt = 0x5008,
  kPddr = 0x5031,
  kMcia = 0x9014,
  kMpcnt = 0x9051,
  kMcam = 0x907f,
  kResourceDump = 0xc000,
};

std::string counter_group(unsigned group, unsigned priority) {
  switch (group) {
    case 0x00: return "eth_802_3_cntrs_grp_data_layout";
    case 0x01: return "eth_2863_cntrs_grp_data_layout";
    case 0x02: return "eth_2819_cntrs_grp_data_layout";
    case 0x05: return "eth_extended_cntrs_grp_data_layout";
    case 0x10: return "eth_per_prio_grp_data_layout@" + std::to_string(priority);
    case 0x11: return "eth_per_tc_prio_grp_data_layout@" + std::to_string(priority);
    case 0x12: return "phys_layer_cntrs";
    case 0x13: return "eth_per_tc_congest_prio_grp_data_layout@" + std::to_string(priority);
    case 0x16: return "phys_layer_statistical_cntrs";
    case 0x20: return "ib_port_cntrs_grp_data_layout";
    case 0x21: return "ib_extended_counters";
    case 0x23: return "fec_histogram";
    default: return "no counters";
  }
}

void write_flow_control(u8* kept, const u8* wanted) {
  const auto take = [&](Field field) { put(kept, field, get(wanted, field)); };
  if (GET(pfcc_reg, wanted, prio_mask_tx)) take(FIELD(pfcc_reg, pfctx));
  if (GET(pfcc_reg, wanted, prio_mask_rx)) take(FIELD(pfcc_reg, pfcrx));
  if (!GET(pfcc_reg, wanted, pptx_mask_n)) take(FIELD(pfcc_reg, pptx));
  if (!GET(pfcc_reg, wanted, pprx_mask_n)) take(FIELD(pfcc_reg, pprx));
  if (GET(pfcc_reg, wanted, minor_stall_mask)) take(FIELD(pfcc_reg, device_stall_minor_watermark));
  if (GET(pfcc_reg, wanted, critical_stall_mask)) take(FIELD(pfcc_reg, device_stall_critical_watermark));
}

// A select bit of the first word governs the bit of the same number in the second, except for the wider fields.
u32 governed_bits(u32 select) {
  constexpr u32 kAckDscp = 1 << 9, kAckDscpBits = 0xfe00, kLaterFields = 3 << 10;
  return (select & ~(kAckDscp | kLaterFields)) | (select & kAckDscp ? kAckDscpBits : 0);
}

// In the page, the select bits say which fields exist. In a write, they say which change.
bool write_roce_accl(Nic& nic, u8* kept, const u8* wanted) {
  constexpr u32 kTxWindow = 1 << 1;
  const u32 select = load32(wanted), value = load32(wanted + 4);
  nic.accl_writes.emplace_back(select, value);
  if (nic.has(Defect::RefusesAccl) || select & ~load32(kept)) return false;
  const u32 changed = nic.has(Defect::IgnoresAccl) ? 0 : governed_bits(select);
  const u32 flipped = nic.has(Defect::ChangesMoreAccl) ? kTxWindow : 0;
  store32(kept + 4, ((load32(kept + 4) & ~changed) | (value & changed)) ^ flipped);
  return true;
}

// The kernel has a layout only for PDDR's page 1. Page 3 gives light in dBm, unless microwatts are asked for.
std::string diagnostic_page(const u8* request) {
  constexpr Field kLightUnit{33, 2};
  const u64 number = GET(pddr_reg, request, page_select);
  if (number == 1) return "pddr_troubleshooting_page";
  return "pddr@" + std::to_string(number) + (get(request, kLightUnit) == 1 ? "-uw" : "");
}

// As in a real module, a read clears the latched flags that it covers.
void clear_flags(Nic& nic, unsigned page, unsigned first, unsigned end) {
  constexpr unsigned kFirstCmisIdentifier = 0x18, kLaneFlagsPage = 0x11;
  const auto clear = [&](unsigned of_page, unsigned from, unsigned to) {
    for (unsigned at = std::max(first, from); page == of_page && at < std::min(end, to); ++at)
      nic.page("eeprom@" + std::to_string(page))[at] = 0;
  };
  if (nic.page("eeprom@0")[0] < kFirstCmisIdentifier) return clear(0, 3, 22);
  clear(0, 8, 12);
  clear(kLaneFlagsPage, 134, 154);
}

void read_module(Nic& nic, u8* data) {
  constexpr unsigned kHalf = 128;  // The lower half of a module's memory is the same on every page.
  const unsigned address = GET(mcia_reg, data, device_address) & 0xff;
  const unsigned number = address < kHalf ? 0 : GET(mcia_reg, data, page_number);
  const u8* eeprom = nic.page("eeprom@" + std::to_string(number));
  const unsigned size = std::min<u64>(kHalf, GET(mcia_reg, data, size));
  std::memcpy(AT(mcia_reg, data, dwords), eeprom + address, size);
  clear_flags(nic, number, address, address + size);
}

// Serves `rdma res show qp -r`: a menu of one entry, and a QP's context in the form of a resource segment.
void dump_resource(Nic& nic, u8* request) {
  constexpr unsigned kMenu = 0xffff, kQpSegment = 0x1030, kMenuSize = 512;
  constexpr char kSegmentName[] = "PRM_QUERY_QP";
  u8* to = memory + GET(resource_dump, request, address);
  std::memset(to, 0, kMenuSize);
  if (GET(resource_dump, request, segment_type) == kMenu) {
    PUT(menu_resource_dump_response, to, menu.num_of_records, 1);
    u8* record = AT(menu_resource_dump_response, to, menu.record);
    PUT(resource_dump_menu_record, record, segment_type, kQpSegment);
    std::memcpy(AT(resource_dump_menu_record, record, segment_name), kSegmentName, sizeof kSegmentName);
    PUT(resource_dump, request, size, kMenuSize);
    return;
  }
  const u32 number = GET(resource_dump, request, index1);
  const u32 size = SIZE(resource_dump_resource_segment) + SIZE(query_qp_out);
  PUT(resource_dump_resource_segment, to, segment_header.length_dw, size / 4);
  PUT(resource_dump_resource_segment, to, segment_header.segment_type, kQpSegment);
  PUT(resource_dump_resource_segment, to, index1, number);
  if (const QueuePair* qp = nic.find_qp(number)) {
    std::ranges::copy(qp->context, AT(query_qp_out, to + SIZE(resource_dump_resource_segment), qpc));
  }
  PUT(resource_dump, request, size, size);
}

bool write_register(Nic& nic, u32 id, u8* page, const u8* data, std::size_t size) {
  switch (id) {
    case kPtys:
    case kResourceDump: return true;
    case kRoceAccl: return write_roce_accl(nic, page, data);
    case kPaos: update_link(nic, nic.cable, GET(paos_reg, data, admin_status) == 1); break;
    case kPmtu: PUT(pmtu_reg, page, oper_mtu, GET(pmtu_reg, data, admin_mtu)); break;
    case kPfcc: write_flow_control(page, data); break;
    default: std::memcpy(page, data, size);
  }
  nic.driver_changed = true;
  return true;
}

void read_register(Nic& nic, u32 id, const u8* page, u8* data, std::size_t size) {
  switch (id) {
    case kPpcnt: {
      u8* counters = nic.page(counter_group(GET(ppcnt_reg, data, grp), GET(ppcnt_reg, data, prio_tc)));
      std::memcpy(AT(ppcnt_reg, data, counter_set), counters, SIZE(ppcnt_reg) - 8);
      if (GET(ppcnt_reg, data, clr)) std::memset(counters, 0, SIZE(ppcnt_reg) - 8);
      break;
    }
    case kMpcnt:
      std::memcpy(AT(mpcnt_reg, data, counter_set), nic.page("pcie_perf_cntrs_grp_data_layout"), SIZE(mpcnt_reg) - 8);
      break;
    case kPddr:
      std::memcpy(AT(pddr_reg, data, page_data), nic.page(diagnostic_page(data)), SIZE(pddr_troubleshooting_page));
      break;
    case kMcia: return read_module(nic, data);
    case kResourceDump: return dump_resource(nic, data);
    case kMcam:
      if (GET(mcam_reg, data, access_reg_group) == 0) std::memcpy(data, page, size);
      break;
    case kPaos:
      PUT(paos_reg, data, admin_status, nic.enabled ? 1 : 2);
      PUT(paos_reg, data, oper_status, nic.link_up() ? 1 : 2);
      break;
    case kPtys:
      std::memcpy(data, page, size);
      if (!nic.link_up()) PUT(ptys_reg, data, ext_eth_proto_oper, 0);
      break;
    default: std::memcpy(data, page, size);
  }
}

}  // namespace

RegisterStatus access_register(Nic& nic, u32 id, bool write, u8* data, std::size_t size) {
  if (!nic.registers.contains(id)) {
    std::fprintf(stderr, "connectx %u: register %#x is not modelled\n", nic.index, id);
    return RegisterStatus::Unsupported;
  }
  if (nic.registers[id] == "absent") return RegisterStatus::Unsupported;
  u8* page = nic.page(nic.registers[id] + (id == kQtct ? "@" + std::to_string(GET(qtct_reg, data, prio)) : ""));
  size = std::min(size, kPageSize);
  if (write && !write_register(nic, id, page, data, size)) return RegisterStatus::BadParameter;
  read_register(nic, id, page, data, size);
  return RegisterStatus::Done;
}
