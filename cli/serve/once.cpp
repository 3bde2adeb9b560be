#include <algorithm>

#include "catalog/port_roles.hpp"
#include "cli/output.hpp"
#include "cli/serve/modes.hpp"
#include "cli/sources.hpp"

namespace rdmatop::cli {
namespace {

/// Whether the slow work that the options ask for has given its first result.
bool has_all_results(const Snapshot& snapshot, const ServeOptions& options) {
  if (options.wants_probes() && !snapshot.probes && !snapshot.devices.empty()) return false;
  if (!all_cables_read(snapshot)) return false;
  return std::all_of(snapshot.devices.begin(), snapshot.devices.end(), [&](const Device& device) {
    if (device.stale || device.management_only) return true;
    const bool can_sweep = options.qp_budget.value_or(0) > 0 && device.resources[ResourceKind::Qp].used;
    return (!options.wants_registers() || device.routing) &&
           (!can_sweep || (device.qp_table && device.qp_table->complete));
  });
}

Result<analysis::AssessmentPtr> assess_host(const CommonOptions& common, const ServeOptions& options) {
  constexpr Duration kLongestWait = 60s;
  const std::unique_ptr<Source> source = TRY(open_serve_source(common, options));
  analysis::Analyzer analyzer(options.analysis);
  analysis::AssessmentPtr latest;
  const MonoTime deadline = mono_now() + kLongestWait;
  while (mono_now() < deadline && !(latest && has_all_results(*latest->snapshot, options))) {
    if (SnapshotPtr snapshot = source->next(deadline - mono_now())) latest = analyzer.update(std::move(snapshot));
  }
  if (!latest) return Error{"no sample came within a minute", "see whether 'ls /sys/class/infiniband' hangs too"};
  return latest;
}

/// Analyzes the recording's last minutes, since findings and peaks need earlier samples.
Result<analysis::AssessmentPtr> assess_recording(const CommonOptions& common, const ServeOptions& options) {
  const std::shared_ptr<const Recording> recording = TRY(open_replay(common));
  const WallTime from = recording->time_at(recording->size() - 1) - std::max<Duration>(options.analysis.window, 10min);
  analysis::Analyzer analyzer(options.analysis);
  analysis::AssessmentPtr latest;
  for (std::size_t index = 0; index < recording->size(); ++index) {
    if (recording->time_at(index) >= from) latest = analyzer.update(TRY(recording->at(index)));
  }
  return latest;
}

}  // namespace

Status serve_once(const CommonOptions& common, const ServeOptions& options) {
  const analysis::AssessmentPtr assessment =
      TRY(common.replay ? assess_recording(common, options) : assess_host(common, options));
  if (const auto& absence = assessment->snapshot->host.absence) print_error(Error{absence->reason, absence->hint});
  return print(exporters::MetricsRenderer(options.metrics).render(*assessment));
}

}  // namespace rdmatop::cli
