#pragma once

#include "analysis/analyzer.hpp"
#include "cli/command.hpp"

namespace rdmatop::cli {

/// --max-qp alone, for a command that shows limits and raises no findings.
void add_max_qp_option(Command& command, analysis::AnalyzerOptions& options);

void add_threshold_option(Command& command, analysis::AnalyzerOptions& options);

/// --threshold, --max-qp and --expect-devices, for every command that raises findings.
void add_analysis_options(Command& command, analysis::AnalyzerOptions& options);

}  // namespace rdmatop::cli
