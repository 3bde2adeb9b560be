#include "triage/log_summary.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "diagnosis/job_events.hpp"
#include "triage/host_names.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
// A flood of one kind must leave room for the one line of another kind that explains it.
constexpr std::size_t kDetailBudget = 28 * kMebibyte;
constexpr std::size_t kOutlineBudget = 32 * kMebibyte;
constexpr std::size_t kMaxForOneRole = 20 * kMebibyte;
constexpr std::size_t kMinForOneRole = kMebibyte / 2;
constexpr std::size_t kBookkeepingBytes = sizeof(Group) + 32;
constexpr std::size_t kQuotedGroups = 64;
/// A record this long after the last like it is another event: a port may flap, and fail hours later.
constexpr Duration kPause = 2min;
constexpr std::uint32_t kMaxGroupsAlike = 64;
/// Of each role, for a run whose details are dropped.
constexpr std::size_t kGroupsKept = 8;

constexpr std::string_view Facts::* kTextFields[] = {
    &Facts::host,      &Facts::label,      &Facts::device, &Facts::other_device, &Facts::peer,    &Facts::peer_device,
    &Facts::local_gid, &Facts::remote_gid, &Facts::name,   &Facts::value,        &Facts::subject,
};

/// Drops what the reasoning does not need to tell two records apart.
Facts essentials_of(Facts facts) {
  switch (facts.role) {
    case Role::Rank: return {.role = facts.role, .rank = facts.rank, .host = facts.host, .value = facts.value};
    case Role::Closed: return {.role = facts.role, .host = facts.host, .value = facts.value};
    case Role::Setting:
    case Role::Version:
    case Role::Nodes:
    case Role::Channels: return {.role = facts.role, .name = facts.name, .value = facts.value};
    case Role::Flush: facts.remote_gid = {}; break;
    default: break;
  }
  const bool has_host = !facts.host.empty() || (!facts.label.empty() && !is_task_number(facts.label));
  const bool is_about_the_rank = facts.role == Role::Watchdog || facts.role == Role::RankCounts ||
                                 facts.role == Role::ProcessError || facts.role == Role::Killed ||
                                 facts.role == Role::Exception;
  if (has_host && !is_about_the_rank) facts.rank.reset();
  // One line of each task is enough to find its host.
  if (!facts.host.empty() && facts.role != Role::Start && is_task_number(facts.label)) facts.label = {};
  return facts;
}

Facts outline_of(Facts facts) {
  facts.peer = facts.peer_device = facts.local_gid = facts.remote_gid = facts.device = facts.value = {};
  return facts;
}

std::uint64_t hash_of_facts(const Facts& facts) {
  std::uint64_t hash = 0;
  const auto mix = [&hash](std::uint64_t value) {
    hash = (hash + value + 1) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  };
  for (const auto field : kTextFields) mix((facts.*field).empty() ? 0 : std::hash<std::string_view>()(facts.*field));
  for (const std::optional<int> number : {facts.status, facts.errno_value, facts.event, facts.port}) {
    mix(static_cast<std::uint64_t>(number.value_or(-1)));
  }
  for (const std::optional<std::uint32_t> number : {facts.vendor_error, facts.rank}) mix(number ? *number : UINT64_MAX);
  mix(static_cast<std::uint64_t>(facts.role));
  mix(std::hash<const MessagePattern*>()(facts.explanation));
  mix(static_cast<std::uint64_t>(facts.failure) * 2 + (facts.prefixed ? 1 : 0));
  if (facts.role == Role::RankCounts) mix(static_cast<std::uint64_t>(facts.enqueued * 31 + facts.completed));
  return hash;
}

bool is_after_a_pause(const Group& group, const Record& record, const Section& section) {
  if (section.steps >= group.steps + diagnosis::kStepsThatShowWork) return true;
  return record.time && group.last_time && group.last_time->surely_before(*record.time) &&
         std::chrono::milliseconds(record.time->milliseconds - group.last_time->milliseconds) > kPause;
}

std::size_t bytes_of(const Group& group) { return group.storage.size() + kBookkeepingBytes; }

}  // namespace

std::uint64_t LogSummary::key_of(const Record& record) { return hash_of_facts(essentials_of(record.facts)); }

LogSummary::Slot& LogSummary::slot_of(std::uint64_t key) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = key & mask;
  while (slots_[slot].group != nullptr && slots_[slot].key != key) slot = (slot + 1) & mask;
  return slots_[slot];
}

void LogSummary::fill_slots(std::size_t size) {
  slots_.assign(size, Slot());
  used_slots_ = 0;
  for (RoleGroups& role : roles_) {
    for (Group& group : role.groups) slot_of(group.key) = {group.key, &group};
    used_slots_ += role.groups.size();
  }
}

Group* LogSummary::find_or_add(const Record& record, std::uint64_t key, std::size_t budget) {
  const bool is_event = !describes_the_job(record.facts.role);
  if (is_event) key = in_section(key, section_);
  if (used_slots_ * 3 > slots_.size() * 2) fill_slots(slots_.size() * 4);
  Slot& slot = slot_of(key);
  if (slot.group != nullptr && !(is_event && is_after_a_pause(*slot.group, record, sections().back())))
    return slot.group;

  RoleGroups& role = roles_[static_cast<std::size_t>(record.facts.role)];
  const bool fits =
      (bytes_ < budget && role.bytes < kMaxForOneRole + (budget - kDetailBudget)) || role.bytes < kMinForOneRole;
  if (slot.group != nullptr && (!fits || slot.group->earlier_groups >= kMaxGroupsAlike)) {
    slot.group->place.line = 0;  // The latest takes its place.
    return slot.group;
  }
  if (!fits) return nullptr;
  Group& group = role.groups.emplace_back(Group{.facts = essentials_of(record.facts),
                                                .section = section_,
                                                .earlier_groups = slot.group ? slot.group->earlier_groups + 1 : 0,
                                                .key = key});
  std::size_t size = 0;
  for (const auto field : kTextFields) size += (group.facts.*field).size();
  group.storage.resize(size);
  char* next = group.storage.data();
  for (const auto field : kTextFields) {
    std::string_view& text = group.facts.*field;
    text = {next, text.copy(next, text.size())};
    next += text.size();
  }
  role.bytes += bytes_of(group);
  bytes_ += bytes_of(group);
  slot = {key, &group};
  ++used_slots_;
  return &group;
}

/// The last run is the one that is judged, so the others must not use up the budget.
void LogSummary::drop_details_of_earlier_runs() {
  for (RoleGroups& role : roles_) {
    std::size_t kept = 0;
    std::uint32_t section = 0;
    std::erase_if(role.groups, [&](const Group& group) {
      kept = std::exchange(section, group.section) == group.section ? kept + 1 : 1;
      if (describes_the_job(group.facts.role) || !sections()[group.section + 1].is_restart || kept <= kGroupsKept) {
        return false;
      }
      splitter_.sections[group.section].lost_details = true;
      role.bytes -= bytes_of(group);
      bytes_ -= bytes_of(group) + group.text.size();
      return true;
    });
  }
  fill_slots(slots_.size());
  bytes_after_dropping_ = bytes_;
}

void LogSummary::enter_section(std::uint32_t section) {
  section_ = section;
  for (RoleGroups& role : roles_) role.earliest.reset();
  if (!sections().back().is_restart) return;
  for (RoleGroups& role : roles_) role.quoted = 0;
  if (bytes_ > std::max(kDetailBudget / 2, bytes_after_dropping_ + kMebibyte)) drop_details_of_earlier_runs();
}

void LogSummary::settle_host_names() {
  std::vector<Facts*> all;
  for (RoleGroups& role : roles_) {
    for (Group& group : role.groups) all.push_back(&group.facts);
  }
  shorten_host_names(all);
}

void LogSummary::add(const Record& record, std::uint64_t key, LogPlace place) {
  const Facts& facts = record.facts;
  if (facts.role == Role::Harmless) return;
  if (const std::uint32_t section = splitter_.add(record, place); section != section_) enter_section(section);
  if (facts.role == Role::Progress || facts.role == Role::InitDone) return;
  Group* group = find_or_add(record, key, kDetailBudget);
  if (group == nullptr) {
    overflowed_ |= is_failure(facts.role);
    const Record outline{outline_of(facts), record.time};
    group = find_or_add(outline, key_of(outline), kOutlineBudget);
    if (group == nullptr) return;
  }
  group->count += record.count;
  group->steps = sections().back().steps;
  group->communicators = sections().back().communicators;
  if (record.time) group->last_time = record.time;
  if (section_ != (group->other_sections.empty() ? group->section : group->other_sections.back())) {
    group->other_sections.push_back(section_);
  }
  const bool earlier = record.time && group->time && record.time->surely_before(*group->time);
  if (group->place.line != 0 && !earlier) return;
  group->place = place;
  group->time = record.time;
  RoleGroups& role = roles_[static_cast<std::size_t>(facts.role)];
  const bool earliest = record.time && (!role.earliest || record.time->surely_before(*role.earliest));
  if (earliest) role.earliest = record.time;
  const bool quotable = (role.quoted++ < kQuotedGroups || earliest) && bytes_ < kOutlineBudget + kMebibyte;
  bytes_ -= group->text.size();
  group->text = quotable && !describes_the_job(facts.role) ? record.text : "";
  bytes_ += group->text.size();
}

}  // namespace rdmatop::triage
