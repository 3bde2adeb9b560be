#include "triage/log_summary.hpp"

#include <functional>

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
// A flood of one kind must leave room for the one line of another kind that explains it.
constexpr std::size_t kDetailBudget = 28 * kMebibyte;
constexpr std::size_t kOutlineBudget = 32 * kMebibyte;
constexpr std::size_t kMaxForOneRole = 20 * kMebibyte;
constexpr std::size_t kMinForOneRole = kMebibyte / 2;
constexpr std::size_t kBookkeepingBytes = sizeof(Group) + 64;
constexpr std::size_t kQuotedGroups = 64;

constexpr std::string_view Facts::* kTextFields[] = {
    &Facts::host,      &Facts::label,      &Facts::device, &Facts::other_device, &Facts::peer,    &Facts::peer_device,
    &Facts::local_gid, &Facts::remote_gid, &Facts::name,   &Facts::value,        &Facts::subject,
};

/// Drops what the reasoning does not need to tell two records apart.
Facts essentials_of(Facts facts) {
  switch (facts.role) {
    case Role::Rank: return {.role = facts.role, .rank = facts.rank, .host = facts.host, .value = facts.value};
    case Role::Setting:
    case Role::Version:
    case Role::Nodes:
    case Role::Channels:
    case Role::InitDone:
    case Role::Progress: return {.role = facts.role, .name = facts.name, .value = facts.value};
    case Role::Harmless: return {.role = facts.role};
    case Role::Flush: facts.remote_gid = {}; break;
    default: break;
  }
  if (!facts.host.empty() || (!facts.label.empty() && !is_task_number(facts.label))) facts.rank.reset();
  // One line of each task is enough to find its host.
  if (!facts.host.empty() && facts.role != Role::Address && is_task_number(facts.label)) facts.label = {};
  return facts;
}

Facts outline_of(Facts facts) {
  facts.peer = facts.peer_device = facts.local_gid = facts.remote_gid = facts.device = facts.value = {};
  return facts;
}

std::uint64_t hash_of_facts(const Facts& facts, std::uint32_t file) {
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
  mix(static_cast<std::uint64_t>(facts.failure) * 2 + (facts.prefixed ? 1 : 0));
  // With no host in the line, only the file separates one host from another.
  const bool needs_host = is_error(facts.role) || facts.role == Role::Retry || facts.role == Role::Exception;
  if (facts.host.empty() && needs_host) mix(file);
  return hash;
}

}  // namespace

std::uint64_t LogSummary::key_of(const Record& record, std::uint32_t file) {
  return hash_of_facts(essentials_of(record.facts), file);
}

Group* LogSummary::find_or_add(const Facts& facts, std::uint64_t key, std::size_t budget) {
  static_assert((kOutlineBudget + kMinForOneRole * static_cast<std::size_t>(Role::Count)) / kBookkeepingBytes * 3 / 2 <=
                kSlots);
  std::size_t slot = key % kSlots;
  while (slots_[slot].group != nullptr && slots_[slot].key != key) slot = (slot + 1) % kSlots;
  if (slots_[slot].group != nullptr) return slots_[slot].group;

  RoleGroups& role = roles_[static_cast<std::size_t>(facts.role)];
  const bool fits = bytes_ < budget && role.bytes < kMaxForOneRole + (budget - kDetailBudget);
  if (!fits && role.bytes >= kMinForOneRole) return nullptr;
  Group& group = role.groups.emplace_back(Group{.facts = essentials_of(facts)});
  std::string& text = texts_.emplace_back();
  for (const auto field : kTextFields) text += group.facts.*field;
  text.shrink_to_fit();
  std::size_t at = 0;
  for (const auto field : kTextFields) {
    group.facts.*field = std::string_view(text).substr(at, (group.facts.*field).size());
    at += (group.facts.*field).size();
  }
  role.bytes += text.size() + kBookkeepingBytes;
  bytes_ += text.size() + kBookkeepingBytes;
  slots_[slot] = {key, &group};
  return &group;
}

void LogSummary::add(const Record& record, std::uint64_t key, LogPlace place) {
  const Facts& facts = record.facts;
  RoleGroups& role = roles_[static_cast<std::size_t>(facts.role)];
  role.records += record.count;
  Group* group = find_or_add(facts, key, kDetailBudget);
  if (group == nullptr) {
    overflowed_ |= is_failure(facts.role);
    const Facts outline = outline_of(facts);
    group = find_or_add(outline, key_of({outline}, place.file), kOutlineBudget);
    if (group == nullptr) return;
  }
  const bool earlier = record.time && group->time && record.time->surely_before(*group->time);
  group->count += record.count;
  if (group->count > record.count && !earlier) return;
  group->place = place;
  group->time = record.time;
  const bool earliest = record.time && (!role.earliest || record.time->surely_before(*role.earliest));
  if (earliest) role.earliest = record.time;
  const bool quotable = role.groups.size() <= kQuotedGroups || (earliest && bytes_ < kOutlineBudget);
  bytes_ -= group->text.size();
  group->text = quotable ? record.text : "";
  bytes_ += group->text.size();
}

}  // namespace rdmatop::triage
