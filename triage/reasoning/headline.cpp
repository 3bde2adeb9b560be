#include <fmt/format.h>

#include <algorithm>

#include "catalog/next_steps.hpp"
#include "catalog/verbs_codes.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMaxQuoted = 200;

std::string ending_text(EndedBy by) {
  switch (by) {
    case EndedBy::Finished: return "the job finished";
    case EndedBy::Cancelled: return "the job was cancelled, and nothing had failed before";
    case EndedBy::TimeLimit: return "the job reached its time limit, and nothing had failed before";
    case EndedBy::Preempted: return "the job was preempted, and nothing had failed before";
    default: return "the run shows no failure";
  }
}

std::string suspects_text(const std::vector<Suspect>& suspects) {
  const Suspect& top = suspects.front();
  std::vector<std::string> told;
  for (const Suspect& each : suspects) {
    if (each.what.empty() || (each.confidence == Confidence::Low && &each != &top)) continue;
    told.push_back(suspect_name(each) + ' ' + each.what + (each.far_end.empty() ? "" : " (" + each.far_end + ")"));
  }
  if (told.size() <= 2) return join(told, ", and ");
  return fmt::format("{}, and there are {} more suspects", told.front(), format_count(suspects.size() - 1));
}

std::string timeouts_text(const Incident& incident) {
  const JobEvents& first = incident.diagnosis().first_failures;
  const diagnosis::FailedPaths paths = paths_of(first);
  if (paths.count() > 1 && paths.ends().size() > 2 && hosts_of(first).size() > 1) {
    return fmt::format("{} of hosts lost contact, and no host stands out", count_of(paths.count(), "pair"));
  }
  const JobEvents& shown = first.empty() ? incident.primary() : first;
  const NameSet hosts = hosts_of(shown), peers = peers_of(shown);
  if (hosts.size() == 2 && hosts == peers) return name_or_count(hosts) + " lost contact with each other";
  if (hosts.size() == 1 && hosts == peers) return name_or_count(hosts) + " got no answer from its own NICs";
  return fmt::format("{} got no answer from {}", hosts.empty() ? "a host" : name_or_count(hosts),
                     peers.empty() ? "a peer" : name_or_count(peers, "peer"));
}

std::string error_text(const Incident& incident, const Verdict& verdict) {
  const Facts& facts = facts_of(incident.first());
  if (verdict.failure == FailureClass::RetryExceeded) return timeouts_text(incident);
  std::string text =
      (verdict.failure == FailureClass::NotRdma && !verdict.errno_value ? incident.first().title : title_of(facts)) +
      on_hosts(hosts_of(incident.primary()));
  if (verdict.errno_value) text += ": " + errno_text(*verdict.errno_value);
  if (facts.role == Role::Warning) return text;
  if (facts.role == Role::Unrecognized)
    return fmt::format("{}{}", title_of(facts), on_hosts(hosts_of(incident.primary()))) + ": " +
           verdict.first_error_text.substr(0, kMaxQuoted);
  if (names_no_cause(facts.role)) return text + "; the cause is not in these logs";
  return verdict.failure == FailureClass::NotRdma ? text + "; this is not an RDMA failure" : text;
}

}  // namespace

std::string what_happened(const Incident& incident, const Verdict& verdict) {
  if (!verdict.job_failed) return ending_text(verdict.ended_by);
  if (!verdict.suspects.empty() && !verdict.suspects.front().what.empty()) return suspects_text(verdict.suspects);
  if (incident.hang().all_entered) return "the job hung with every rank in one collective";
  if (verdict.ended_by == EndedBy::Hang || incident.primary().empty())
    return "the job hung; the cause is not in these logs";
  return error_text(incident, verdict);
}

std::string headline(const Incident& incident, const Verdict& verdict) {
  std::string fact = what_happened(incident, verdict);
  if (verdict.causes.empty()) return fact;
  const LikelyCause& likely = verdict.causes.front();
  const Cause& cause = cause_named(likely.id);
  const std::string action = verdict.in_own_terms(cause.action);
  if (likely.confidence == Confidence::High) {
    const bool names_several = verdict.suspects.size() > 1 && !verdict.suspects.front().host.empty();
    std::vector<std::string> sure;
    for (const Suspect& each : verdict.suspects) {
      if (each.confidence == Confidence::High && std::ranges::count(each.causes, &cause) > 0) sure.push_back(each.host);
    }
    const std::string drain =
        fmt::format("Drain {}. ", names_several && !sure.empty() ? join(sure, " and ") : "the host");
    return fmt::format("{}. Cause: {}. {}{}", fact, cause.title, calls_for_drain(likely) ? drain : "", action);
  }
  // These two only say that the cause is unknown.
  if (verdict.suspects.empty() && likely.id == "earlier_error") return fmt::format("{}. {}", fact, action);
  if (verdict.suspects.empty() && likely.id == "rank_hung") {
    return fact + ". Give the logs of every rank, or PyTorch's flight-recorder dumps, to find the rank that is behind.";
  }
  return fmt::format("{}. Likeliest cause: {}. If so, {}{}", fact, cause.title, to_lower(action.substr(0, 1)),
                     action.substr(1));
}

}  // namespace rdmatop::triage
