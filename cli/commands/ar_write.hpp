#pragma once

#include "cli/command.hpp"

/// The subcommands of `ar` that change a register.
namespace rdmatop::cli {

/// `ar on` or `ar off`.
Command ar_switch_command(bool on);
Command ar_set_command();

}  // namespace rdmatop::cli
