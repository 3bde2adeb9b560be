// What lies between the ports. All InfiniBand ports share one switch, and all Ethernet ports another.
#pragma once

#include "firmware/rdma/message.hpp"

inline constexpr u32 kGrhSize = 40;

u32 lid_of(Nic& nic);
bool connected(Nic& a, Nic& b);
/// Null if no port that `from` can reach has the address.
Nic* route(Nic& from, const Address& to);

/// Fills in a datagram's first 40 bytes. Gives the kind of header, as the CQE of a RoCE port names it.
unsigned write_grh(Nic& from, const Address& to, u8* grh);

/// `to` is null for packets that reach nobody.
void count_packets(Nic& from, Nic* to, const Address& address, u64 packets, u64 payload);
