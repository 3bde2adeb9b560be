#include "cli/serve/journal.hpp"

#include <fmt/format.h>

#include <utility>

#include "cli/output.hpp"
#include "core/probe_result.hpp"

namespace rdmatop::cli {

void Journal::follow_findings(const analysis::Assessment& assessment) {
  const auto changes = episodes_.update(assessment.findings, assessment.snapshot->wall_time);
  for (const Finding& finding : changes.raised) {
    note(fmt::format("{} {}: {}", name_of(finding.severity), name_of(finding.id), finding.summary));
  }
  for (const analysis::Episode& episode : changes.cleared) {
    note(fmt::format("cleared {}: {}", name_of(episode.latest.id), episode.latest.summary));
  }
}

void Journal::follow_source(const ReaderStatus& status, std::set<std::string>& failing) const {
  const std::string source =
      status.device.empty() ? status.reader : fmt::format("{} of {}", status.reader, status.device);
  const bool failed_before = failing_sources_.contains(source);
  if (status.ok && failed_before) note(fmt::format("source {} works again", source));
  if (status.ok) return;
  if (!failed_before) note(fmt::format("source {} fails: {}", source, status.error));
  failing.insert(source);
}

void Journal::update(const analysis::Assessment& assessment, const ReaderStatus& history) {
  const Snapshot& snapshot = *assessment.snapshot;
  const std::optional<Absence>& absence = snapshot.host.absence;
  if (!std::exchange(without_devices_, absence.has_value()) && absence)
    print_error(Error{absence->reason, absence->hint});

  std::set<std::string> failing;
  for (const ReaderStatus& status : snapshot.readers) follow_source(status, failing);
  follow_source(history, failing);
  if (const auto& run = snapshot.probes)
    follow_source({.reader = "probes", .ok = run->error.empty(), .error = run->error}, failing);
  failing_sources_ = std::move(failing);
  follow_findings(assessment);
}

}  // namespace rdmatop::cli
