// Reads and writes of registered memory.
#pragma once

#include <span>

#include "firmware/rdma/message.hpp"

enum class Access { LocalRead, LocalWrite, RemoteRead, RemoteWrite, AtomicRead, AtomicWrite };

/// Copies from or to `data`. False if the key does not allow it.
bool transfer(Nic& nic, u32 pd, u32 key, u64 address, std::span<u8> data, Access access);

/// Writes `data` over a WQE's scatter list, after its first `skip` bytes.
Outcome scatter(Nic& nic, u32 pd, std::span<const u8> list, std::span<u8> data, u64 skip = 0);
