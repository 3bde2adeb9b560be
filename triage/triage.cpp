#include "triage/triage.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "diagnosis/host_checks.hpp"
#include "triage/reasoning/verdict.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMaxAddressesAsked = 500;

/// The GIDs, LIDs and unnamed peers of the primary error; the most named first.
std::vector<std::string> addresses_to_look_up(const Incident& incident) {
  std::map<std::string, std::size_t> mentions;
  for (const LogEvent& each : incident.primary()) {
    if (is_address(each.peer.host)) ++mentions[canonical_address(each.peer.host)];
    if (is_address(each.facts().remote_gid)) ++mentions[canonical_address(each.facts().remote_gid)];
    if (is_address(each.facts().local_gid)) ++mentions[canonical_address(each.facts().local_gid)];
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

diagnosis::JobFailure failure_of(const Incident& incident, const Verdict& verdict, const TriageOptions& options) {
  diagnosis::JobFailure job{.failure = verdict.failure,
                            .failed_at = verdict.failed_at,
                            .onset = verdict.onset,
                            .first = {.reporter = incident.first().host, .peer = incident.first().peer.host},
                            .ends = hosts_of(incident.primary()),
                            .job_hosts = incident.host_map().hosts(),
                            .thresholds = options.thresholds};
  job.ends.merge(peers_of(incident.primary()));
  return job;
}

}  // namespace

Result<Verdict> judge(const LogSummary& logs, const TriageOptions& options) {
  TRY(require_relevant_lines(logs));
  // A line without a year is from the year that ends when its file was last written.
  const WallTime near = options.at.value_or(logs.last_modified.value_or(wall_now()) - 24h * 181);
  AddressBook addresses = options.addresses;
  std::vector<EvidenceSource*> answering;
  std::vector<HostCheck> failures;
  if (!options.sources.empty()) {
    // The logs alone say when to look, and whose names to ask for.
    const Incident draft(logs, addresses, near);
    addresses = draft.host_map().book();
    const std::optional<TimeWindow> window = window_of(failure_of(draft, find_verdict(draft, options.at), options));
    const std::vector<std::string> wanted = addresses_to_look_up(draft);
    for (const auto& source : options.sources) {
      if (const Status added = source->add_addresses(wanted, window, addresses)) {
        answering.push_back(source.get());
      } else {
        failures.push_back(diagnosis::unavailable(*source, added.error()));
      }
    }
  }
  const Incident incident(logs, std::move(addresses), near);
  Verdict verdict = find_verdict(incident, options.at);
  verdict.evidence = std::move(failures);
  for (EvidenceSource* source : answering) {
    check_hosts(failure_of(incident, verdict, options), *source, verdict.suspects, verdict.evidence);
  }
  describe_verdict(incident, verdict);
  return verdict;
}

}  // namespace rdmatop::triage
