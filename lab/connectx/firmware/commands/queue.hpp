// The command queue: its doorbell, slots and mailboxes.
#pragma once

#include "firmware/nic.hpp"

/// Whether it answered a command.
bool poll_commands(Nic& nic);
