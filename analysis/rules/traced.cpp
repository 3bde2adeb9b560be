#include <fmt/format.h>

#include <algorithm>

#include "analysis/refusals.hpp"
#include "analysis/rules/rules.hpp"
#include "catalog/traced_verbs.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// NCCL tries a connection again at once, and a neighbour that was only slow answers within this.
constexpr Duration kTimeForAnotherTry = 3s;

bool may_yet_connect(const TraceEvent& event, const Snapshot& snapshot) {
  const Device* device = snapshot.find_device(event.device);
  return event.failure->cause == "no_route" && event.count == 1 && snapshot.wall_time - event.at < kTimeForAnotherTry &&
         device != nullptr && event.pid() && std::ranges::count(device->owners, event.pid(), &Owner::pid) > 0;
}

Finding refusal_finding(const TraceEvent& event, const Snapshot& snapshot) {
  const VerbFailure& failure = *event.failure;
  Finding finding{.severity = is_fault(event) && !may_yet_connect(event, snapshot) ? Severity::Warning : Severity::Info,
                  .device = event.device,
                  .pid = event.pid(),
                  .summary = fmt::format("{} on {}: {}", event.process ? event.process->label_with_job() : "a process",
                                         printable(event.device), printable(describe_failure(failure))),
                  .causes = causes_of_refusal(event, snapshot)};
  if (!failure.proof.empty()) finding.evidence.push_back(printable(failure.proof));
  finding.evidence.push_back(fmt::format(
      "{}{} at {}{}", times(event.count), event.count > 1 ? ", the last" : ",", format_clock(event.at),
      event.process && !event.process->user.empty() ? "; the user is " + printable(event.process->user) : ""));
  if (failure.recovered) finding.evidence.emplace_back("a later try connected to that peer");
  return finding;
}

RuleResult verb_failed(const HostScope& at) {
  const Snapshot& snapshot = *at.assessment.snapshot;
  if (!snapshot.trace) return Unchecked{"verbs are not traced (see --trace)"};
  RuleResult result;
  for (const TraceEvent& event : snapshot.trace->recent) {
    if (event.kind == TraceEventKind::EventsLost) result.unchecked = "the trace lost " + count_of(event.count, "event");
    if (!event.failure || (proven_cause(*event.failure) == nullptr && possible_causes(*event.failure).empty()))
      continue;
    result.findings.push_back(refusal_finding(event, snapshot));
  }
  return result;
}

}  // namespace

std::vector<Rule> traced_rules() { return {{FindingId::VerbFailed, verb_failed}}; }

}  // namespace rdmatop::analysis
