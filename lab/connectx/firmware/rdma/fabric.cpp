#include "firmware/rdma/fabric.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <cstring>

#include "firmware/port.hpp"

namespace {

constexpr u8 kHopLimit = 64;

Gid source_gid(Nic& nic, u32 index) {
  if (!nic.ethernet()) return infiniband_gid(nic);
  Gid gid{};
  if (nic.roce_addresses.contains(index)) std::memcpy(gid.data(), nic.roce_addresses[index].data(), gid.size());
  return gid;
}

// A LID holds only within its subnet. Beyond it, or with no LID, a packet needs a GRH.
bool has_address(Nic& nic, Nic& from, const Address& address) {
  if (!nic.ethernet() && nic.subnet == from.subnet && address.lid != 0) return lid_of(nic) == address.lid;
  if (!nic.ethernet()) return address.global && address.gid == infiniband_gid(nic);
  return std::ranges::any_of(nic.roce_addresses, [&](const auto& entry) {
    return std::equal(address.gid.begin(), address.gid.end(), entry.second.begin());
  });
}

void write_ipv4_header(const Gid& source, const Address& to, u8* ip) {
  ip[0] = 0x45;
  ip[1] = to.traffic_class;
  ip[8] = kHopLimit;
  ip[9] = IPPROTO_UDP;
  std::memcpy(ip + 12, &source[12], 4);
  std::memcpy(ip + 16, &to.gid[12], 4);
  u32 sum = 0;
  for (int i = 0; i < 20; i += 2) sum += load16(ip + i);
  store16(ip + 10, ~(sum % 0xffff));
}

unsigned priority_of(Nic& from, const Address& address) {
  constexpr unsigned kTrustDscp = 2;
  if (GET(qpts_reg, from.page("qpts_reg"), trust_state) != kTrustDscp) return address.priority & 7;
  const u32 dscp = address.traffic_class >> 2;
  return from.page("qpdpm_reg")[4 + dscp * 2 + 1] & 7;
}

}  // namespace

u32 lid_of(Nic& nic) { return GET(hca_vport_context, nic.page("hca_vport_context"), lid); }

bool connected(Nic& a, Nic& b) {
  return a.ethernet() == b.ethernet() && a.rail == b.rail && a.link_up() && b.link_up() && !a.black_hole &&
         !b.black_hole;
}

Nic* route(Nic& from, const Address& to) {
  for (Nic& nic : nics) {
    if (connected(from, nic) && has_address(nic, from, to) && nic.faults.lost_flow != to.flow_label) return &nic;
  }
  return nullptr;
}

unsigned write_grh(Nic& from, const Address& to, u8* grh) {
  constexpr unsigned kPlainGrh = 0, kIpv6 = 1, kIpv4 = 2;
  constexpr u8 kIbTransport = 0x1b;
  const Gid source = source_gid(from, to.source_index);
  const bool roce_v2 = from.ethernet() && from.roce_addresses.contains(to.source_index) &&
                       GET(roce_addr_layout, from.roce_addresses[to.source_index].data(), roce_version) == 2;
  if (roce_v2 && load16(&source[0]) == 0 && load16(&source[10]) == 0xffff) {
    write_ipv4_header(source, to, grh + 20);
    return kIpv4;
  }
  store32(grh, 6 << 28 | to.traffic_class << 20);
  grh[6] = roce_v2 ? u8{IPPROTO_UDP} : kIbTransport;
  grh[7] = kHopLimit;
  std::memcpy(grh + 8, source.data(), source.size());
  std::memcpy(grh + 24, to.gid.data(), to.gid.size());
  return roce_v2 ? kIpv6 : kPlainGrh;
}

void count_packets(Nic& from, Nic* to, const Address& address, u64 packets, u64 payload) {
  constexpr u64 kRoceHeaders = 58, kInfiniBandHeaders = 26;
  const u64 bytes = payload + packets * (from.ethernet() ? kRoceHeaders : kInfiniBandHeaders);
  const unsigned priority = priority_of(from, address);
  count_rdma(from, Direction::Sent, priority, packets, bytes);
  if (to) count_rdma(*to, Direction::Received, priority, packets, bytes);
}
