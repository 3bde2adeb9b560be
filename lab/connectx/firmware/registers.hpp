// Access registers, for both the driver and mstreg.
#pragma once

#include "firmware/nic.hpp"

/// The answer replaces the request in `data`. False if the NIC has no such register.
bool access_register(Nic& nic, u32 id, bool write, u8* data, std::size_t size);
