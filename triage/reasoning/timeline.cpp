#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/units.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMaxTimelineEntries = 8;

struct EventGroup {
  LogEvents log_events;
  bool essential = false;
};

TimelineEntry entry_of(const Incident& incident, const LogEvents& log_events) {
  const LogEvent& first = first_of(log_events);
  TimelineEntry entry{first.at, name_or_count(hosts_of(log_events)), title_with_codes(first.facts()), 0,
                      incident.cite(first)};
  NameSet devices;
  for (const LogEvent& each : log_events) {
    entry.lines += each.group->count;
    devices.insert(each.facts().device);
  }
  if (const std::string on = name_or_count(devices, "NIC name"); !on.empty() && devices.size() <= 2)
    entry.what += " on " + on;
  if (const NameSet peers = peers_of(log_events); peers.size() > 2) {
    entry.what += ", " + count_of(peers.size(), "peer");
  } else if (!peers.empty()) {
    entry.what += fmt::format(", {} {}", peers.size() == 1 ? "peer" : "peers", name_or_count(peers));
  }
  return entry;
}

}  // namespace

std::vector<TimelineEntry> make_timeline(const Incident& incident, const std::vector<Suspect>& suspects) {
  if (incident.primary().empty()) return {};
  const auto is_suspect = [&](std::string_view host) {
    return !host.empty() &&
           std::any_of(suspects.begin(), suspects.end(), [&](const Suspect& s) { return s.host == host; });
  };
  // A suspect's lines stand apart from the same lines of the crowd.
  std::map<std::pair<std::string, std::string_view>, EventGroup> groups;
  const auto add = [&](const LogEvent& each, bool primary) {
    EventGroup& group = groups[{title_of(each.facts()), is_suspect(each.host) ? each.host : ""}];
    group.log_events.push_back(each);
    group.essential |= primary || is_suspect(each.host);
  };
  std::set<const Group*> primary;
  for (const LogEvent& each : incident.primary()) {
    primary.insert(each.group);
    add(each, true);
  }
  for (const LogEvent& each :
       incident.log_events({Role::Completion, Role::FailedCall, Role::Async, Role::Kernel, Role::ProcessError,
                            Role::Killed, Role::Disagreement, Role::Exception})) {
    if (!primary.contains(each.group) && (each.facts().role != Role::Exception || is_suspect(each.host)))
      add(each, false);
  }

  std::vector<const EventGroup*> chosen;
  for (const bool essential : {true, false}) {
    for (const auto& [key, group] : groups) {
      if (group.essential == essential && chosen.size() < kMaxTimelineEntries) chosen.push_back(&group);
    }
  }
  // Lines are only partly ordered, so each is put before the first that it is known to precede.
  std::vector<const EventGroup*> ordered;
  for (const EventGroup* group : chosen) {
    const LogEvent& first = first_of(group->log_events);
    const auto is_later = [&](const EventGroup* other) {
      return order_of(first, first_of(other->log_events)) == Order::Before;
    };
    ordered.insert(std::find_if(ordered.begin(), ordered.end(), is_later), group);
  }
  std::vector<TimelineEntry> timeline;
  timeline.reserve(ordered.size());
  for (const EventGroup* group : ordered) timeline.push_back(entry_of(incident, group->log_events));
  return timeline;
}

std::vector<FoldedLines> fold_lines(const Incident& incident) {
  struct Fold {
    Role role;
    std::string_view id, one, many;
  };
  constexpr Fold kFolds[] = {
      {Role::Flush, "flushes", "flush", "flushes"},
      {Role::CqeDump, "cqe_dumps", "CQE dump", "CQE dumps"},
      {Role::FollowOn, "echoes", "follow-on error", "follow-on errors"},
      {Role::PeerGone, "closed_connections", "closed connection", "closed connections"},
      {Role::SocketError, "socket_errors", "socket error", "socket errors"},
      {Role::Watchdog, "watchdog_timeouts", "watchdog timeout", "watchdog timeouts"},
      {Role::Warning, "other_warnings", "other warning", "other warnings"},
  };
  if (incident.primary().empty()) return {};
  std::vector<FoldedLines> folded;
  std::uint64_t primary_lines = 0;
  std::set<std::string_view> subjects;
  for (const LogEvent& each : incident.primary()) {
    primary_lines += each.group->count;
    subjects.insert(each.facts().subject);
  }
  const std::uint64_t repeats = primary_lines - subjects.size();
  if (repeats > 0) folded.push_back({"repeats", count_of(repeats, "repeat"), repeats});
  for (const Fold& fold : kFolds) {
    const std::uint64_t count = incident.logs().count(fold.role);
    if (count == 0 || fold.role == incident.first().facts().role) continue;
    folded.push_back({std::string(fold.id), count_of(count, fold.one, fold.many), count});
  }
  return folded;
}

}  // namespace rdmatop::triage
