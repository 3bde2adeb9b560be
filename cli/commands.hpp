#pragma once

#include "cli/command.hpp"

/// One file in commands/ for each.
namespace rdmatop::cli {

/// The live view, with every other command as its subcommand.
Command root_command();

Command view_command();
Command snapshot_command();
Command doctor_command();
Command probe_command();
Command ar_command();
Command plan_command();
Command triage_command();
Command explain_command();
Command serve_command();
Command record_command();
Command counters_command();
Command generate_command();

}  // namespace rdmatop::cli
