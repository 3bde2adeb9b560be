#include "triage/triage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/host_checks.hpp"
#include "triage/reasoning/verdict.hpp"
#include "triage/reasoning/verdict_parts.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMaxAddressesAsked = 500;
constexpr std::size_t kMaxRunsListed = 20;

/// The GIDs, LIDs and unnamed peers of the primary error; the most named first.
std::vector<std::string> addresses_to_look_up(const Incident& incident) {
  std::map<std::string, std::size_t> mentions;
  for (const JobEvent* each : incident.primary()) {
    for (const std::string_view name : {each->peer, each->remote_gid, each->local_gid}) {
      if (is_address(name)) ++mentions[canonical_address(name)];
    }
  }
  for (const Group& group : incident.logs().groups(Role::RemotePort)) {
    if (const auto lid = parse_unsigned(group.facts.value)) ++mentions[lid_address(*lid)];
    if (is_address(group.facts.remote_gid)) ++mentions[canonical_address(group.facts.remote_gid)];
  }
  std::vector<std::string> addresses;
  addresses.reserve(mentions.size());
  for (const auto& [address, count] : mentions) addresses.push_back(address);
  std::stable_sort(addresses.begin(), addresses.end(),
                   [&](const auto& a, const auto& b) { return mentions[a] > mentions[b]; });
  addresses.resize(std::min(addresses.size(), kMaxAddressesAsked));
  return addresses;
}

Result<std::size_t> choose_run(const std::vector<JobRun>& runs, const TriageOptions& options) {
  const std::string hint = "without --job and --run, the runs are listed";
  if (options.run) {
    if (*options.run >= 1 && *options.run <= runs.size()) return std::size_t{*options.run} - 1;
    return Error{fmt::format("there is no run {}: the logs hold {}", *options.run, count_of(runs.size(), "run")), hint};
  }
  const auto array_of = [](const JobRun& run) { return run.job.substr(0, run.job.find('_')); };
  const auto last = std::find_if(runs.rbegin(), runs.rend(), [&](const JobRun& run) {
    return !options.job || run.job == *options.job || array_of(run) == *options.job;
  });
  if (last != runs.rend()) {
    // The tasks of an array run side by side, so one that has errors matters more than the last.
    const auto failed = std::find_if(last, runs.rend(), [&](const JobRun& run) {
      return run.has_errors && run.job != last->job && array_of(run) == array_of(*last) && last->job != options.job;
    });
    return static_cast<std::size_t>(runs.rend() - (last->has_errors || failed == runs.rend() ? last : failed)) - 1;
  }
  return Error{fmt::format("no log and no file name mentions job {}", *options.job), hint};
}

RunOutline outline_of(const JobRun& run, std::size_t index, const Incident& incident, const Verdict& verdict) {
  const JobEvent* notice = incident.ending().notice;
  return {.number = index + 1,
          .job = run.job,
          .start = incident.logs().cite(run.start),
          .ended_by = verdict.ended_by,
          .failure = verdict.failure,
          .ended_at = verdict.failed_at || notice == nullptr ? verdict.failed_at : notice->when.at,
          .summary = what_happened(incident, verdict)};
}

Verdict judge_run(const LogSummary& logs, const JobRun& run, std::size_t index, WallTime near,
                  const TriageOptions& options) {
  AddressBook addresses = options.addresses;
  std::vector<EvidenceSource*> answering;
  std::vector<HostCheck> failures;
  if (!options.sources.empty()) {
    // The logs alone say when to look, and whose names to ask for.
    const Incident draft(logs, run, addresses, near);
    addresses = draft.host_map().book();
    const std::optional<TimeWindow> window = window_of(failure_of(draft, find_verdict(draft, options.at)));
    const std::vector<std::string> wanted = addresses_to_look_up(draft);
    for (const auto& source : options.sources) {
      if (const Status added = source->add_addresses(wanted, window, addresses)) {
        answering.push_back(source.get());
      } else {
        failures.push_back(diagnosis::unavailable(*source, added.error()));
      }
    }
  }
  const Incident incident(logs, run, std::move(addresses), near);
  Verdict verdict = find_verdict(incident, options.at);
  verdict.evidence = std::move(failures);
  diagnosis::JobFailure job = failure_of(incident, verdict);
  job.thresholds = options.thresholds;
  for (EvidenceSource* source : answering) check_hosts(job, *source, verdict.suspects, verdict.evidence);
  diagnosis::weigh_checks(verdict.evidence, verdict.suspects);
  // A hang logs no RDMA error, but a NIC's own counters may show one.
  const auto shows_a_fault = [](const HostCheck& each) {
    return each.result == CheckResult::Confirms && !each.device.empty();
  };
  if (job.hang && std::ranges::any_of(verdict.evidence, shows_a_fault)) verdict.severity = Severity::Critical;
  describe_verdict(incident, verdict);
  verdict.runs.push_back(outline_of(run, index, incident, verdict));
  verdict.runs.back().judged = true;
  return verdict;
}

}  // namespace

Result<Verdict> judge(const LogSummary& logs, const TriageOptions& options) {
  TRY(require_relevant_lines(logs));
  // A line without a year is from the year that ends when its file was last written.
  const WallTime near = options.at.value_or(std::ranges::max(logs.modified).value_or(wall_now()) - 24h * 181);
  const std::vector<JobRun> runs = find_runs(logs, near);
  const std::size_t chosen = TRY(choose_run(runs, options));
  Verdict verdict = judge_run(logs, runs[chosen], chosen, near, options);
  for (std::size_t index = runs.size() - std::min(runs.size(), kMaxRunsListed); index < runs.size(); ++index) {
    if (index == chosen) continue;
    const Incident other(logs, runs[index], options.addresses, near);
    verdict.runs.push_back(outline_of(runs[index], index, other, find_verdict(other, {})));
  }
  std::ranges::sort(verdict.runs, {}, &RunOutline::number);
  const auto failed = [](const RunOutline& run) { return run.failure != FailureClass::NotRdma; };
  if (!verdict.job_failed && std::ranges::any_of(verdict.runs, failed))
    verdict.summary += "; another run had an RDMA fault";
  return verdict;
}

}  // namespace rdmatop::triage
