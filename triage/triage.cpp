#include "triage/triage.hpp"

#include "triage/evidence/corroborate.hpp"
#include "triage/reasoning/verdict.hpp"

namespace rdmatop::triage {

Result<Verdict> judge(const Digest& digest, const TriageOptions& options) {
  TRY(require_relevant_lines(digest));
  // A line without a year is from the year that ends when its file was last written.
  const WallTime near = options.at.value_or(digest.last_modified.value_or(wall_now()) - 24h * 181);
  AddressBook addresses = options.addresses;
  std::vector<EvidenceSource*> answering;
  std::vector<Corroboration> failures;
  if (!options.sources.empty()) {
    // The logs alone say when to look, and whose names to ask for.
    const Incident draft(digest, addresses, near);
    addresses = draft.roster().book();
    const std::optional<TimeWindow> window = window_of(weigh_incident(draft, options.at));
    const std::vector<std::string> wanted = addresses_to_look_up(draft);
    for (const auto& source : options.sources) {
      if (const Status added = source->add_addresses(wanted, window, addresses)) {
        answering.push_back(source.get());
      } else {
        failures.push_back(unavailable(*source, added.error()));
      }
    }
  }
  const Incident incident(digest, std::move(addresses), near);
  Verdict verdict = weigh_incident(incident, options.at);
  verdict.evidence = std::move(failures);
  for (EvidenceSource* source : answering) corroborate(incident, *source, verdict);
  word_verdict(incident, verdict);
  return verdict;
}

}  // namespace rdmatop::triage
