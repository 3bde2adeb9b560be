// The port's state and address, and the counters of traffic on it.
#pragma once

#include "firmware/nic.hpp"

enum class Direction { Sent, Received };

Gid infiniband_gid(Nic& nic);
void update_link(Nic& nic, bool cable, bool enabled);
void count_rdma(Nic& nic, Direction direction, unsigned priority, u64 packets, u64 bytes);
void count_frame(Nic& nic, Direction direction, u64 bytes);
