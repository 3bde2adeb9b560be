#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core/units.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMaxTimelineEntries = 8;

struct EventGroup {
  JobEvents events;
  bool essential = false;
  bool follows = false;
};

TimelineEntry entry_of(const Incident& incident, const EventGroup& group) {
  const JobEvents& events = group.events;
  const JobEvent& first = first_of(events);
  TimelineEntry entry{first.when.at, name_or_count(hosts_of(events)), first.title, 0, incident.evidence().cite(first)};
  if (&first == incident.ending().notice || (entry.who.empty() && is_notice(facts_of(first).role)))
    entry.who = "the job";
  NameSet devices;
  for (const JobEvent* each : events) {
    entry.lines += group_of(*each).count;
    devices.insert(each->device);
  }
  if (group.follows) {
    entry.what += ", toward hosts that had already failed";
    return entry;
  }
  if (const std::string on = name_or_count(devices, "NIC name"); !on.empty() && devices.size() <= 2)
    entry.what += " on " + on;
  if (const NameSet peers = peers_of(events); peers.size() > 2) {
    entry.what += ", " + count_of(peers.size(), "peer");
  } else if (!peers.empty()) {
    entry.what += fmt::format(", {} {}", peers.size() == 1 ? "peer" : "peers", name_or_count(peers));
  }
  return entry;
}

}  // namespace

std::vector<TimelineEntry> make_timeline(const Incident& incident, const std::vector<Suspect>& suspects) {
  using enum EventKind;
  const auto is_suspect = [&](std::string_view host) {
    return !host.empty() &&
           std::any_of(suspects.begin(), suspects.end(), [&](const Suspect& s) { return s.host == host; });
  };
  // A suspect's lines stand apart from the same lines of the crowd.
  std::map<std::tuple<std::string, bool, std::string_view>, EventGroup> groups;
  const JobEvents& after = incident.diagnosis().followers;
  const std::set<const JobEvent*> followers(after.begin(), after.end());
  for (const JobEvent* each : incident.evidence().events) {
    const bool is_own = is_suspect(each->host) &&
                        !is_any(each->kind, Flush, FollowOn, Watchdog, Warning, PeerClosed, Signalled, Closed);
    const bool essential = each->primary || is_own || each == incident.ending().notice || each->kind == NodeFailure;
    const bool may_explain =
        (is_fatal(each->kind) || is_port_event(each->kind) || (each->kind == Hint && !incident.primary().empty())) &&
        !is_any(each->kind, Flush, Watchdog);
    if (!essential && !may_explain) continue;
    const bool follows = followers.contains(each);
    EventGroup& group = groups[{title_of(facts_of(*each)), follows, is_own ? each->host : ""}];
    group.events.push_back(each);
    group.essential |= essential;
    group.follows = follows;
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
    const JobEvent& first = first_of(group->events);
    const auto is_later = [&](const EventGroup* other) {
      return order_of(first.when, first_of(other->events).when) == diagnosis::Order::Before;
    };
    ordered.insert(std::find_if(ordered.begin(), ordered.end(), is_later), group);
  }
  std::vector<TimelineEntry> timeline;
  timeline.reserve(ordered.size());
  for (const EventGroup* group : ordered) timeline.push_back(entry_of(incident, *group));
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
  for (const JobEvent* each : incident.primary()) {
    primary_lines += group_of(*each).count;
    subjects.insert(facts_of(*each).subject);
  }
  const std::uint64_t repeats = primary_lines - subjects.size();
  if (repeats > 0) folded.push_back({"repeats", count_of(repeats, "repeat"), repeats});
  for (const Fold& fold : kFolds) {
    const std::uint64_t count = incident.logs().count(fold.role);
    if (count == 0 || fold.role == facts_of(incident.first()).role) continue;
    folded.push_back({std::string(fold.id), count_of(count, fold.one, fold.many), count});
  }
  return folded;
}

}  // namespace rdmatop::triage
