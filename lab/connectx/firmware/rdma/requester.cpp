#include "firmware/rdma/requester.hpp"

#include <algorithm>
#include <cstring>

#include "firmware/rdma/fabric.hpp"
#include "firmware/rdma/registered_memory.hpp"
#include "firmware/rdma/responder.hpp"

namespace {

Address connected_address(Nic& nic, QueuePair& qp) {
  const u8* path = AT(qpc, qp.qpc(), primary_address_path);
  Address to{.global = nic.ethernet() || GET(ads, path, grh)};
  to.lid = GET(ads, path, rlid);
  to.source_index = GET(ads, path, src_addr_index);
  to.priority = nic.ethernet() ? GET(ads, path, eth_prio) : GET(ads, path, sl);
  to.traffic_class = GET(ads, path, tclass);
  to.flow_label = GET(ads, path, flow_label);
  to.qp = GET(qpc, qp.qpc(), remote_qpn);
  std::memcpy(to.gid.data(), AT(ads, path, rgid_rip), to.gid.size());
  return to;
}

// From a struct mlx5_av.
Address datagram_address(Nic& nic, QueuePair& qp, const u8* vector) {
  Address to{.global = nic.ethernet() || (load32(vector + 28) >> 30 & 1)};
  to.lid = load16(vector + 14);
  to.source_index = load32(vector + 28) >> 20 & 0xff;
  to.priority = (vector[12] & 15) >> (nic.ethernet() ? 1 : 0);
  to.traffic_class = vector[26];
  to.flow_label = load32(vector + 28) & 0xfffff;
  to.qp = load32(vector + 8) & 0xffffff;
  to.qkey = load32(vector) >> 31 ? GET(qpc, qp.qpc(), q_key) : load32(vector);
  std::memcpy(to.gid.data(), vector + 32, to.gid.size());
  return to;
}

// Reads the segments that the transport and the opcode put before the data, and gives the rest of the WQE.
std::span<const u8> read_headers(const SendWqe& wqe, Message& message) {
  QueuePair& qp = message.sender;
  const u8* segment = wqe.begin() + 16;
  if (qp.datagram()) {
    message.to = datagram_address(message.from, qp, segment);
    segment += 48;
  } else {
    message.to = connected_address(message.from, qp);
  }
  if (qp.service() == kXrc) {
    message.srq = load32(segment) & 0xffffff;
    segment += 16;
  }
  if (!message.sends()) {
    message.remote_address = load64(segment);
    message.rkey = load32(segment + 8);
    segment += 16;
  }
  if (message.atomic()) {
    message.operand = load64(segment);
    message.compare = load64(segment + 8);
    segment += 16;
  }
  return {std::min(segment, wqe.end()), wqe.end()};
}

// For a read or an atomic, only makes room for the answer.
bool gather(std::span<const u8> list, u32 pd, Message& message) {
  for (std::size_t at = 0; at < list.size();) {
    const u8* segment = &list[at];
    const bool is_inline = segment[0] >> 7;
    const std::size_t size = load32(segment) & (is_inline ? 0x3ff : ~0U);
    message.data.resize(message.data.size() + size);
    const std::span<u8> part = std::span(message.data).last(size);
    if (is_inline) {
      std::copy_n(segment + 4, size, part.begin());
    } else if (!message.fetches() &&
               !transfer(message.from, pd, load32(segment + 4), load64(segment + 8), part, Access::LocalRead)) {
      return false;
    }
    at += is_inline ? (4 + size + 15) / 16 * 16 : 16;
  }
  return true;
}

void send_to_group(Message& message) {
  for (Nic& nic : nics) {
    if (!connected(message.from, nic)) continue;
    for (const u32 member : nic.multicast[message.to.gid]) {
      message.to.qp = member;
      respond(nic, message);
    }
  }
}

Outcome send_to_peer(Message& message) {
  constexpr u64 kAckSize = 4;
  Nic& nic = message.from;
  const bool fetches = message.fetches();
  const u64 size = message.data.size();
  Nic* peer = route(nic, message.to);
  if (nic.link_up()) count_packets(nic, peer, message.to, fetches ? 1 : message.packets, fetches ? 0 : size);
  const Outcome outcome = peer ? respond(*peer, message) : kLost;
  if (!message.sender.reliable()) return kDone;
  if (outcome != kLost)
    count_packets(*peer, &nic, message.to, fetches ? message.packets : 1, fetches ? size : kAckSize);
  return outcome;
}

}  // namespace

Outcome request(const SendWqe& wqe, Message& message) {
  constexpr u32 kMulticastQp = 0xffffff;
  QueuePair& qp = message.sender;
  message.opcode = wqe.opcode();
  message.solicited = wqe.solicited();
  message.immediate = load32(&wqe.bytes[12]);
  if (message.opcode == kNop) return kDone;
  if (!message.sends() && !message.writes() && !message.fetches()) return kLocalOperation;

  const u32 pd = GET(qpc, qp.qpc(), pd);
  const std::span<const u8> list = read_headers(wqe, message);
  if (!gather(list, pd, message)) return kLocalProtection;
  const u64 mtu = qp.datagram() ? 4096 : 128 << GET(qpc, qp.qpc(), mtu);
  if (qp.datagram() && message.data.size() > mtu) return kLocalLength;
  message.packets = std::max<u64>(1, (message.data.size() + mtu - 1) / mtu);

  if (qp.datagram() && message.to.qp == kMulticastQp) {
    send_to_group(message);
    return kDone;
  }
  if (const Outcome outcome = send_to_peer(message); outcome != kDone) return outcome;
  add(qp.qpc(), FIELD(qpc, next_send_psn), message.packets);
  return message.fetches() ? scatter(message.from, pd, list, message.data) : kDone;
}
