#include "triage/reasoning/incident.hpp"

#include <algorithm>
#include <tuple>

#include "catalog/verbs_codes.hpp"

namespace rdmatop::triage {
namespace {

bool earlier_in_logs(const LogEvent& a, const LogEvent& b) {
  return std::tie(a.group->place.file, a.group->place.line) < std::tie(b.group->place.file, b.group->place.line);
}

WallTime year_reference(const LogSummary& logs, WallTime fallback) {
  for (std::size_t role = 0; role < static_cast<std::size_t>(Role::Count); ++role) {
    for (const Group& group : logs.groups(static_cast<Role>(role))) {
      if (group.time && group.time->has_year) return group.time->resolve(fallback);
    }
  }
  return fallback;
}

bool is_same_kind(const Facts& a, const Facts& b) {
  if (a.failure != b.failure) return false;
  return a.failure != FailureClass::NotRdma || (a.role == b.role && a.subject == b.subject);
}

/// Timeouts are what any other failure looks like from the far end.
bool is_timeout(const LogEvent& log_event) { return log_event.facts().failure == FailureClass::RetryExceeded; }

/// Where nothing orders two files, a timeout in one gives way to another kind of error in the other.
LogEvent pick_first(const LogEvents& candidates) {
  const LogEvent& first = first_of(candidates);
  if (!is_timeout(first)) return first;
  std::set<std::uint32_t> files_seen;
  for (const LogEvent& each : candidates) {
    const bool leads_its_file = files_seen.insert(each.group->place.file).second;
    if (leads_its_file && !is_timeout(each) && order_of(each, first) == Order::Unknown) return each;
  }
  return first;
}

}  // namespace

Order order_of(const LogEvent& one, const LogEvent& other) {
  if (one.at && other.at && *one.at != *other.at) return *one.at < *other.at ? Order::Before : Order::After;
  if (one.group->place.file != other.group->place.file) return Order::Unknown;
  return one.group->place.line <= other.group->place.line ? Order::Before : Order::After;
}

const LogEvent& first_of(const LogEvents& log_events) {
  const LogEvent* first = &log_events.front();
  for (const LogEvent& each : log_events) {
    const bool same_line = !earlier_in_logs(each, *first) && !earlier_in_logs(*first, each) && each.at == first->at;
    if (!same_line && order_of(each, *first) == Order::Before) first = &each;
  }
  return *first;
}

Incident::Incident(const LogSummary& logs, AddressBook book, WallTime near)
    : logs_(logs), host_map_(logs, std::move(book)), near_(year_reference(logs, near)), primary_(candidates()) {
  if (primary_.empty()) return;
  const Facts& kind = pick_first(primary_).facts();
  std::erase_if(primary_, [&](const LogEvent& each) { return !is_same_kind(each.facts(), kind); });
  first_ = first_of(primary_);
}

LogEvents Incident::log_events(std::initializer_list<Role> roles) const {
  LogEvents all;
  for (const Role role : roles) {
    for (const Group& group : logs_.groups(role)) {
      all.push_back({&group, host_map_.author_of(group), host_map_.peer_of(group),
                     group.time ? std::optional(group.time->resolve(near_)) : std::nullopt});
    }
  }
  std::stable_sort(all.begin(), all.end(), earlier_in_logs);
  return all;
}

EventEffect Incident::worst_event_on(std::string_view host) const {
  EventEffect worst = EventEffect::Addressing;
  for (const LogEvent& each : log_events({Role::Async, Role::Kernel})) {
    const EventInfo* event = find_event(each.facts().event.value_or(-1));
    if (each.host != host || event == nullptr || !breaks_port(event->effect)) continue;
    if (worst != EventEffect::Adapter) worst = event->effect;
  }
  return worst;
}

Citation Incident::cite(const LogEvent& log_event) const {
  return {logs_.inputs[log_event.group->place.file].path, log_event.group->place.line};
}

/// A completion or a failed call; failing that an event; failing that a flush; and only then what is not RDMA.
LogEvents Incident::candidates() const {
  LogEvents found = log_events({Role::Completion, Role::FailedCall});
  if (found.empty()) found = log_events({Role::CqeDump});
  if (found.empty()) found = events_that_count();
  if (found.empty()) found = log_events({Role::Flush});
  return found.empty() ? other_failures() : found;
}

/// A kernel log goes back for months; what is far from the job's failure is not about it.
LogEvents Incident::recent_kernel_events() const {
  LogEvents events = log_events({Role::Kernel});
  const LogEvents failures =
      log_events({Role::ProcessError, Role::SocketError, Role::PeerGone, Role::Watchdog, Role::FollowOn});
  const std::optional<WallTime> failed_at = failures.empty() ? std::nullopt : first_of(failures).at;
  std::erase_if(events, [&](const LogEvent& each) {
    return failed_at && each.at && std::chrono::abs(*each.at - *failed_at) > kLongestWatchdogWait;
  });
  return events;
}

LogEvents Incident::events_that_count() const {
  LogEvents events = log_events({Role::Async});
  // Unused ports are down in every kernel log, so it counts only where no process reports an RDMA error.
  if (events.empty() && logs_.count(Role::Flush) == 0) events = recent_kernel_events();
  const auto can_end_a_job = [](const LogEvent& each) {
    const EventInfo* event = find_event(each.facts().event.value_or(-1));
    return each.facts().role == Role::Async && (event == nullptr || breaks_qps(event->effect));
  };
  const bool other_cause = logs_.count(Role::ProcessError) + logs_.count(Role::Disagreement) > 0;
  return other_cause && std::none_of(events.begin(), events.end(), can_end_a_job) ? LogEvents() : events;
}

LogEvents Incident::other_failures() const {
  // Containers often see devices that they may not open, beside those that they use.
  const LogEvents with_devices = log_events({Role::Devices});
  std::set<std::string_view> equipped;
  for (const LogEvent& each : with_devices) equipped.insert(each.host);
  LogEvents missing = log_events({Role::OpenFailed, Role::NoDevice});
  std::erase_if(missing, [&](const LogEvent& each) { return equipped.contains(each.host); });
  const auto uses_another_fabric = [](const Group& group) { return group.facts.value != "Socket"; };
  const std::deque<Group>& networks = logs_.groups(Role::Network);
  if (!networks.empty() && std::all_of(networks.begin(), networks.end(), uses_another_fabric)) missing.clear();
  const auto failed_to_open = [](const LogEvent& each) { return each.facts().role == Role::OpenFailed; };
  if (std::any_of(missing.begin(), missing.end(), failed_to_open)) return missing;

  // A closed socket may be printed before its cause, but what follows a watchdog timeout is only the teardown.
  LogEvents found = log_events({Role::ProcessError, Role::Disagreement, Role::Killed});
  LogEvents timeouts = log_events({Role::Watchdog});
  if (!found.empty() && !timeouts.empty() && order_of(first_of(timeouts), first_of(found)) == Order::Before) {
    return timeouts;
  }
  if (found.empty()) found = log_events({Role::SocketError});
  if (found.empty()) found = log_events({Role::PeerGone, Role::Watchdog});
  if (found.empty() && logs_.count(Role::FollowOn) == 0) found = missing;
  if (found.empty()) found = log_events({Role::Warning});
  return found.empty() ? log_events({Role::FollowOn}) : found;
}

}  // namespace rdmatop::triage
