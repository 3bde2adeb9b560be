#pragma once

#include "analysis/analyzer.hpp"
#include "cli/command.hpp"
#include "core/snapshot.hpp"

namespace rdmatop::cli {

struct SnapshotStyle {
  bool list_qps = false;
  bool replayed = false;  ///< Puts a REPLAY banner on top.
};

/// To stdout, as text or with --json as JSON. Fails, with the reason, where there is no device.
Result<Outcome> print_snapshot(const CommonOptions& common, const SnapshotPtr& snapshot,
                               const analysis::AnalyzerOptions& options, SnapshotStyle style = {});

}  // namespace rdmatop::cli
