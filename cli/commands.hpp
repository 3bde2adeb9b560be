#pragma once

#include "analysis/analyzer.hpp"
#include "cli/command.hpp"
#include "core/snapshot.hpp"

/// One file in commands/ for each.
namespace rdmatop::cli {

/// The live view, with every other command as its subcommand.
Command root_command();

Command snapshot_command();
Command doctor_command();
Command verify_command();
Command links_command();
Command bundle_command();
Command trace_command();
Command probe_command();
Command ar_command();
Command plan_command();
Command triage_command();
Command fleet_command();
Command explain_command();
Command serve_command();
Command record_command();
Command counters_command();
Command config_command();
Command info_command();
Command generate_command();

/// What `snapshot` prints, which the view prints too when stdout is not a terminal. Fails if there is no device.
Status print_snapshot(const CommonOptions& common, const SnapshotPtr& snapshot,
                      const analysis::AnalyzerOptions& options, bool list_qps, bool replayed);

}  // namespace rdmatop::cli
