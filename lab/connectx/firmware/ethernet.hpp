// The netdev's data path: enough for ARP, ping and TCP with every offload off.
#pragma once

#include "firmware/nic.hpp"

/// Whether it sent a frame.
bool poll_ethernet(Nic& nic);
