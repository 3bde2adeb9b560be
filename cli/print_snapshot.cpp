#include "cli/print_snapshot.hpp"

#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "report/snapshot_json.hpp"
#include "report/snapshot_text.hpp"

namespace rdmatop::cli {

Result<Outcome> print_snapshot(const CommonOptions& common, const SnapshotPtr& snapshot,
                               const analysis::AnalyzerOptions& options, SnapshotStyle style) {
  TRY(require_devices(*snapshot));
  const analysis::AssessmentPtr assessment = analysis::Analyzer(options).update(snapshot);
  const report::SnapshotReport report{*assessment, style.list_qps, style.replayed || common.replay.has_value()};
  TRY(common.json ? report::write_snapshot_json(report, print)
                  : report::write_snapshot_text(report, stdout_style(), print));
  return Outcome::Fine;
}

}  // namespace rdmatop::cli
