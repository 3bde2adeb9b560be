#include "triage/digest.hpp"

#include <cstring>

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
// A flood of one kind must leave room for the one line of another kind that explains it.
constexpr std::size_t kDetailBudget = 32 * kMebibyte;
constexpr std::size_t kOutlineBudget = 38 * kMebibyte;
constexpr std::size_t kMostForOneRole = 20 * kMebibyte;
constexpr std::size_t kLeastForOneRole = kMebibyte / 2;
constexpr std::size_t kBookkeepingBytes = sizeof(Group) + 96;
constexpr std::size_t kQuotedGroups = 64;

constexpr std::string_view Facts::* kTextFields[] = {
    &Facts::host,      &Facts::label,      &Facts::device, &Facts::other_device, &Facts::peer,    &Facts::peer_device,
    &Facts::local_gid, &Facts::remote_gid, &Facts::name,   &Facts::value,        &Facts::subject,
};

/// The part of a key that is not text.
struct KeyNumbers {
  std::int64_t vendor_error, rank;
  std::int32_t status, errno_value, event, port;
  std::uint32_t file, kind;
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
  if (!facts.host.empty() || !facts.label.empty()) facts.rank.reset();
  return facts;
}

Facts outline_of(Facts facts) {
  facts.peer = facts.peer_device = facts.local_gid = facts.remote_gid = facts.device = facts.value = {};
  return facts;
}

}  // namespace

Group* Digest::find_or_add(const Facts& facts, std::uint32_t file, std::size_t budget) {
  // With no host in the line, the file is what tells one host from another.
  const bool file_matters = facts.host.empty() && facts.role <= Role::Exception;
  const KeyNumbers numbers{facts.vendor_error ? std::int64_t{*facts.vendor_error} : -1,
                           facts.rank ? std::int64_t{*facts.rank} : -1,
                           facts.status.value_or(-1),
                           facts.errno_value.value_or(-1),
                           facts.event.value_or(-1),
                           facts.port.value_or(-1),
                           file_matters ? file : 0,
                           static_cast<std::uint32_t>(facts.role) << 16 |
                               static_cast<std::uint32_t>(facts.failure) << 8 | (facts.prefixed ? 1 : 0)};
  std::size_t size = sizeof numbers;
  for (const auto field : kTextFields) size += (facts.*field).size() + 1;
  if (key_.size() < size) key_.resize(size);
  std::memcpy(key_.data(), &numbers, sizeof numbers);
  char* out = key_.data() + sizeof numbers;
  for (const auto field : kTextFields) {
    out += (facts.*field).copy(out, (facts.*field).size());
    *out++ = '\n';
  }
  if (const auto known = by_key_.find({key_.data(), size}); known != by_key_.end()) return known->second;

  OfRole& role = roles_[static_cast<std::size_t>(facts.role)];
  const bool fits = bytes_ < budget && role.bytes < kMostForOneRole + (budget - kDetailBudget);
  if (!fits && role.bytes >= kLeastForOneRole) return nullptr;
  role.bytes += size + kBookkeepingBytes;
  bytes_ += size + kBookkeepingBytes;
  const std::string_view key = keys_.emplace_back(key_.data(), size);
  Group& group = role.groups.emplace_back(Group{facts});
  std::size_t at = sizeof numbers;
  for (const auto field : kTextFields) {
    group.facts.*field = key.substr(at, (facts.*field).size());
    at += (facts.*field).size() + 1;
  }
  by_key_.emplace(key, &group);
  return &group;
}

void Digest::add(const Record& record, LogPlace place) {
  OfRole& role = roles_[static_cast<std::size_t>(record.facts.role)];
  ++role.records;
  const Facts facts = essentials_of(record.facts);
  Group* group = find_or_add(facts, place.file, kDetailBudget);
  if (group == nullptr) {
    overflowed_ |= is_failure(facts.role);
    group = find_or_add(outline_of(facts), place.file, kOutlineBudget);
    if (group == nullptr) return;
  }
  const bool earlier = record.time && group->time && record.time->surely_before(*group->time);
  if (group->count++ > 0 && !earlier) return;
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
