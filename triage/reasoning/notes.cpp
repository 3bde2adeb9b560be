#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "catalog/symptoms.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

std::string input_problems(const std::vector<LogInput>& inputs, InputState state, std::string_view what) {
  constexpr std::size_t kNamed = 3;
  std::vector<std::string> named;
  std::size_t count = 0;
  for (const LogInput& input : inputs) {
    if (input.state != state || ++count > kNamed) continue;
    named.push_back(input.problem.empty() ? input.path : fmt::format("{} ({})", input.path, input.problem));
  }
  if (count > kNamed) named.push_back(fmt::format("{} more", format_count(count - kNamed)));
  return count == 0 ? "" : fmt::format("{}: {}.", what, join(named, ", "));
}

std::string zone_note(const Incident& incident) {
  const JobEvent* shown = incident.primary().empty() ? incident.ending().notice : &incident.first();
  for (const JobEvent* each : incident.primary()) {
    if (!shown->when.at) shown = each;
  }
  if (shown == nullptr || !shown->when.at) return {};
  const LogTime written = *written_time_of(*shown);
  const std::string moment = format_date_time(*shown->when.at);
  return fmt::format("Times are in {}, on {}{}{}.", words(moment).back(), words(moment).front(),
                     written.has_zone ? "" : "; the logs give no zone, so set TZ if theirs was another",
                     written.has_year ? "" : "; the year is a guess");
}

/// The faults among `events`, a few kinds of them, each cited by its first line.
std::string set_aside_note(std::string_view lead, const JobEvents& events, const Incident& incident) {
  using enum EventKind;
  constexpr std::size_t kMaxKinds = 3;
  std::map<std::string, JobEvents> kinds;
  for (const JobEvent* each : events) {
    const bool is_fault =
        (is_fatal(each->kind) || is_port_event(each->kind)) && !is_any(each->kind, LinkUp, Flush, Killed);
    if (is_fault) kinds[title_of(facts_of(*each))].push_back(each);
  }
  std::vector<std::string> told;
  for (const auto& [title, alike] : kinds) {
    if (told.size() == kMaxKinds) break;
    const JobEvent& first = first_of(alike);
    const NameSet hosts = hosts_of(alike);
    told.push_back(fmt::format("\"{}\"{}{}{} ({})", title, on_hosts(hosts),
                               hosts.size() == 1 && !first.device.empty() ? fmt::format(" {}", first.device) : "",
                               first.when.at ? " at " + format_date_time(*first.when.at) : "",
                               cited(incident.evidence().cite(first))));
  }
  return told.empty() ? "" : fmt::format("{}: {}.", lead, join(told, "; "));
}

/// A job that hangs with no watchdog ends only when it is stopped.
std::string idle_note(const Incident& incident, const Verdict& verdict) {
  constexpr Duration kLongPause = 20min;
  const JobEvent* notice = incident.ending().notice;
  const std::optional<WallTime> last_step = incident.log_events().last_step_at();
  if (verdict.job_failed || verdict.ended_by == EndedBy::Finished || notice == nullptr || !notice->when.at ||
      !last_step) {
    return {};
  }
  const Duration idle = *notice->when.at - *last_step;
  if (idle < kLongPause || diagnosis::differs_by_a_zone(idle)) return {};
  return fmt::format("Its last training step was {} before it was stopped, so it may have hung.",
                     format_duration(idle));
}

std::string later_steps_note(const Incident& incident) {
  const auto is_last = [](const JobEvent* each) {
    return !is_fatal(each->kind) || each->steps_after < diagnosis::kStepsThatShowWork;
  };
  if (incident.primary().empty() || incident.ending().notice != nullptr ||
      std::ranges::any_of(incident.primary(), is_last))
    return {};
  return "Training steps are printed after the error, so the job may have outlived it.";
}

std::string retry_note(const Incident& incident) {
  for (const Group& group : incident.logs().groups(Role::Retry)) {
    if (group.facts.failure != FailureClass::QpModifyFailed || incident.failure() == group.facts.failure) continue;
    return fmt::format("Connecting a QP timed out and was retried ({}): two NICs were slow to reach each other.",
                       cited(incident.cite(group)));
  }
  return {};
}

std::string missing_device_note(const Incident& incident) {
  const JobEvents missing = of_kind(incident.log_events().all(), EventKind::NoDevice);
  if (missing.empty() || incident.failure() == FailureClass::NoRdmaDevice) return {};
  return fmt::format("An RDMA device was missing or could not be opened{} ({}).", on_hosts(hosts_of(missing)),
                     cited(incident.evidence().cite(*missing.front())));
}

std::string unnamed_note(const Incident& incident, const Verdict& verdict) {
  NameSet names = info_of(verdict.failure).involves_peer ? peers_of(incident.diagnosis().first_failures) : NameSet();
  for (const Suspect& each : verdict.suspects) names.insert(each.host);
  std::erase_if(names, [](std::string_view name) { return !is_address(name); });
  if (names.empty()) return {};
  return fmt::format("No host name is known for {}. Give a hosts file with --hosts FILE, or --prometheus URL.",
                     names.size() > 2
                         ? fmt::format("{} and {} more addresses", *names.begin(), format_count(names.size() - 1))
                         : name_or_count(names));
}

}  // namespace

std::vector<std::string> caveats(const Incident& incident, const Verdict& verdict) {
  const RunLog& logs = incident.logs();
  const diagnosis::JobEnding& ending = incident.ending();
  std::vector<std::string> notes{
      zone_note(incident),
      set_aside_note("Earlier, and not why the job ended", ending.outlived, incident),
      set_aside_note(verdict.job_failed ? "Only after the failure" : "Only during the shutdown", ending.after_end,
                     incident),
      idle_note(incident, verdict),
      later_steps_note(incident),
      retry_note(incident),
      missing_device_note(incident),
      unnamed_note(incident, verdict),
  };
  std::erase(notes, "");
  if (std::ranges::any_of(verdict.suspects, [](const Suspect& each) { return each.rank && each.host.empty(); })) {
    notes.emplace_back("A rank's host is in the job's log at NCCL_DEBUG=INFO, or in the labels of its launcher.");
  }
  if (logs.count(Role::Failover) > 0) {
    notes.emplace_back("NCCL's port failover took over from a failed NIC, so the job may have survived the error.");
  }
  if (std::ranges::any_of(logs.sections(), &Section::lost_details)) {
    notes.emplace_back("This run had too many errors to keep beside a later run's. Cut it out to find its suspects.");
  } else if (logs.all().overflowed()) {
    notes.emplace_back(
        "There were too many distinct errors to keep; the later ones are counted, but their peers and devices are not "
        "used.");
  }
  for (std::string& problem : describe_inputs(logs.all().inputs)) notes.push_back(std::move(problem));
  return notes;
}

std::vector<std::string> describe_inputs(const std::vector<LogInput>& inputs) {
  constexpr std::pair<InputState, std::string_view> kProblems[] = {
      {InputState::Unreadable, "Could not be read"},       {InputState::Partial, "Read only in part"},
      {InputState::Binary, "Binary, not a log"},           {InputState::Empty, "Empty"},
      {InputState::Unrelated, "No NCCL or RDMA lines in"},
  };
  std::vector<std::string> problems;
  for (const auto& [state, what] : kProblems) {
    if (std::string problem = input_problems(inputs, state, what); !problem.empty())
      problems.push_back(std::move(problem));
  }
  return problems;
}

}  // namespace rdmatop::triage
