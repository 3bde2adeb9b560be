#pragma once

#include "analysis/analyzer.hpp"
#include "cli/command.hpp"

namespace rdmatop::cli {

/// --threshold, --max-qp and --expect-devices, for every command that raises findings.
void add_analysis_options(Command& command, analysis::AnalyzerOptions& options);

}  // namespace rdmatop::cli
