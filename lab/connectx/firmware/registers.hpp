// Access registers, for both the driver and mstreg.
#pragma once

#include "firmware/nic.hpp"

enum class RegisterStatus : u8 { Done, Unsupported = 4, BadParameter = 7 };

/// The answer replaces the request in `data`.
RegisterStatus access_register(Nic& nic, u32 id, bool write, u8* data, std::size_t size);
