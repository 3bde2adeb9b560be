// The vendor gateway in configuration space, by which mstreg reaches the firmware.
#pragma once

#include "firmware/nic.hpp"

/// Whether it answered an access.
bool poll_gateway(Nic& nic);
