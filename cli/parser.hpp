#pragma once

#include "cli/command.hpp"

namespace rdmatop::cli {

/// Parses the command line against `root` and runs the action that it picks. Prints --help and --version itself.
Result<Outcome> run_command_line(const Command& root, int argc, const char* const* argv);

}  // namespace rdmatop::cli
