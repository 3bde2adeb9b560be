// The start of the BAR: the firmware's version, clock and health, and where the driver puts its command queue.
#pragma once

#include "firmware/nic.hpp"

/// Restarts the firmware.
void reset(Nic& nic);
void poll_init_segment(Nic& nic);
/// A fatal syndrome asks the driver for a reset.
void report_syndrome(Nic& nic, u8 syndrome, bool fatal);

/// In milliseconds. 0 announces none, and the driver then waits 60 s.
u32 announced_timeout(const Nic& nic);
void announce_timeout(Nic& nic, u32 milliseconds);
