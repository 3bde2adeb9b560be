#include "triage/reasoning/log_events.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "catalog/verbs_codes.hpp"
#include "core/host_list.hpp"
#include "core/text.hpp"
#include "triage/messages/message_table.hpp"
#include "triage/reasoning/job_context.hpp"
#include "triage/reasoning/kernel_lines.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMaxFailedNodes = 16;

WallTime year_reference(const RunLog& logs, WallTime fallback) {
  for (std::size_t role = 0; role < static_cast<std::size_t>(Role::Count); ++role) {
    for (const Group& group : logs.groups(static_cast<Role>(role))) {
      if (group.time && group.time->has_year) return group.time->resolve(fallback);
    }
  }
  return fallback;
}

/// A port's or an adapter's event can cause any class of error.
FailureClass class_explained_by(const Facts& facts) {
  const bool is_event = facts.role == Role::Kernel && facts.event;
  return facts.explanation == nullptr || is_event ? FailureClass::NotRdma : facts.explanation->failure;
}

std::optional<EventKind> kind_of(const Facts& facts) {
  using enum EventKind;
  if (facts.from_kernel) return kind_of_kernel_line(facts);
  switch (facts.role) {
    case Role::Completion:
    case Role::CqeDump:
      if (facts.failure == FailureClass::RetryExceeded) return Timeout;
      return info_of(facts.failure).involves_peer ? RemoteError : LocalError;
    case Role::FailedCall: return FailedCall;
    case Role::Async: return kind_of_async_event(facts);
    case Role::Flush: return Flush;
    case Role::OpenFailed:
    case Role::NoDevice: return NoDevice;
    case Role::ProcessError: return ProcessError;
    case Role::Killed: return facts.value == "Killed" || facts.value == "SIGKILL" ? Killed : Crash;
    case Role::Disagreement: return Disagreement;
    case Role::SocketError: return ConnectFailed;
    case Role::PeerGone: return PeerClosed;
    case Role::Watchdog: return Watchdog;
    case Role::Unrecognized:
    case Role::Warning: return Warning;
    case Role::Hint: return Hint;
    case Role::FollowOn: return FollowOn;
    case Role::Exception: return Exception;
    case Role::Exit:
    case Role::WorkerExit: return Exit;
    case Role::Signalled:
    case Role::Restart: return Signalled;
    case Role::TimeLimit: return TimeLimit;
    case Role::Preempted: return Preempted;
    case Role::NodeFailure: return NodeFailure;
    case Role::Finished: return Finished;
    case Role::Closed: return Closed;
    default: return std::nullopt;
  }
}

/// A scheduler's notice is about the job, or about the host that it names, and not about the task whose label it has.
std::string_view host_of(const Group& group, const HostMap& host_map) {
  const Facts& facts = group.facts;
  const bool is_own = !is_notice(facts.role) || facts.role == Role::WorkerExit || facts.role == Role::Finished ||
                      (facts.role == Role::Signalled && facts.name.empty());
  return is_own ? host_map.author_of(group) : facts.host;
}

}  // namespace

LogEvents::LogEvents(const RunLog& logs, const HostMap& host_map, WallTime near) : near_(year_reference(logs, near)) {
  for (const Section* section : logs.sections()) {
    if (resolve(section->last_step_at) > last_step_at()) last_step_ = section->last_step_at;
  }
  const std::uint64_t ranks = world_size(logs).value_or(0);
  const std::set<const Group*> unrelated = unrelated_kernel_lines(logs, host_map);
  for (std::size_t role = 0; role < static_cast<std::size_t>(Role::Count); ++role) {
    for (const Group& group : logs.groups(static_cast<Role>(role))) {
      if (unrelated.contains(&group)) continue;
      const std::optional<EventKind> kind = kind_of(group.facts);
      // Jobs destroy their smaller communicators as they go.
      if (!kind || (kind == EventKind::Closed && parse_unsigned(group.facts.value) < ranks)) continue;
      if (kind != EventKind::NodeFailure || group.facts.value.empty()) {
        add(group, *kind, logs, host_map);
        continue;
      }
      for (std::string& host : expand_host_list(group.facts.value, kMaxFailedNodes)) {
        add(group, *kind, logs, host_map).host = host_map.name_of_host(failed_nodes_.emplace_back(std::move(host)));
      }
    }
  }
  std::ranges::stable_sort(events_, {},
                           [](const Event& each) { return std::tie(each.group->place.file, each.when.line); });
  infer_times();
}

/// Before 2.26 NCCL's lines have no time. PyTorch reports a host's first error within a moment, and its line has one.
void LogEvents::infer_times() {
  constexpr std::uint64_t kMaxLinesBetween = 200;
  std::map<std::uint32_t, std::vector<Event*>> waiting_in;
  diagnosis::NameSet reported;
  for (Event& each : events_) {
    std::vector<Event*>& waiting = waiting_in[each.when.source];
    if (is_verbs_error(each.kind) && !each.written && !reported.contains(each.host)) waiting.push_back(&each);
    if (each.kind == EventKind::Watchdog) waiting.clear();
    if (each.kind != EventKind::FollowOn || !each.written) continue;
    for (Event* error : std::exchange(waiting, {})) {
      if (each.when.line - error->when.line > kMaxLinesBetween) continue;
      error->written = each.written;
      error->when.at = each.when.at;
      reported.insert(error->host);
    }
  }
}

std::optional<Duration> LogEvents::time_to_last_step(const Group& group, const Section& section) const {
  const std::optional<LogTime> step = section.last_step_at ? section.last_step_at : last_step_;
  if (!step || !group.last_time || step->has_zone != group.last_time->has_zone) return {};
  const Duration later = *resolve(step) - *resolve(group.last_time);
  // A program and its libraries may log in different zones, so the order of the lines must agree.
  const std::uint32_t steps_after = section.steps - group.steps;
  if (section.last_step_at && steps_after == 0 && later > 0s) return {};
  if (steps_after < diagnosis::kStepsThatShowWork && diagnosis::differs_by_a_zone(later)) return {};
  return later;
}

LogEvents::Event& LogEvents::add(const Group& group, EventKind kind, const RunLog& logs, const HostMap& host_map) {
  const Facts& facts = group.facts;
  const Section& section = logs.section_of(group);
  const HostDevice peer = host_map.peer_of(group);
  const auto [source, is_new] =
      source_of_.try_emplace({group.section, facts.in_pod ? facts.label : ""}, sources_.size());
  if (is_new) sources_.emplace_back(logs.all().inputs[group.place.file].path);
  return events_.emplace_back(
      Event{{.kind = kind,
             .when = {resolve(group.time), source->second, group.place.line},
             .source_line = group.place.source_line,
             .host = host_of(group, host_map),
             .device = facts.device,
             .peer = peer.host,
             .peer_device = peer.device,
             .local_gid = facts.local_gid,
             .remote_gid = facts.remote_gid,
             .rank = facts.rank,
             .title = title_with_codes(facts),
             .causes = causes_told_by(facts),
             .explains = class_explained_by(facts),
             .steps_after = section.steps - group.steps,
             .communicators_after = section.communicators - group.communicators,
             .worked_on = time_to_last_step(group, section),
             .in_kernel_log = facts.from_kernel || (!section.is_from_job && facts.explanation == nullptr),
             .only_a_daemon = facts.subject == "MPI daemon lost"},
            &group,
            group.time});
}

JobEvents LogEvents::all() const {
  JobEvents all;
  all.reserve(events_.size());
  for (const Event& each : events_) all.push_back(&each);
  return all;
}

void LogEvents::mark_primary(const JobEvents& primary) {
  const std::set<const JobEvent*> chosen(primary.begin(), primary.end());
  for (Event& each : events_) each.primary = chosen.contains(&each);
}

std::optional<WallTime> LogEvents::resolve(const std::optional<LogTime>& time) const {
  if (!time) return {};
  // mktime looks at the zone's file on each call, and a large job has tens of thousands of times.
  const std::chrono::milliseconds in_minute(time->milliseconds % 60'000);
  const LogTime minute{time->milliseconds - in_minute.count(), time->has_zone, time->has_year};
  const auto [known, is_new] = minutes_.try_emplace({minute.milliseconds, minute.has_zone, minute.has_year});
  if (is_new) known->second = minute.resolve(near_);
  return known->second + in_minute;
}

}  // namespace rdmatop::triage
