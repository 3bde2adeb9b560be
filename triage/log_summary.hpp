#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "triage/messages/record.hpp"

namespace rdmatop::triage {

struct LogPlace {
  std::uint32_t file = 0;
  std::uint64_t line = 0;  ///< From 1.
};

/// All the records with the same Facts, with the place and time of the earliest.
struct Group {
  Facts facts;  ///< The LogSummary owns its text.
  std::uint64_t count = 0;
  LogPlace place;
  std::optional<LogTime> time;
  std::string text;  ///< Kept only for those that may be quoted.
};

/// What was found in the logs: repeats are counted, not kept, and memory use is bounded.
class LogSummary {
 public:
  LogSummary() = default;
  LogSummary(LogSummary&&) = default;
  LogSummary& operator=(LogSummary&&) = default;

  /// A 64-bit hash that identifies the record's Group. Separate from add(), so that threads compute it in parallel.
  static std::uint64_t key_of(const Record& record, std::uint32_t file);
  /// In the order of the logs.
  void add(const Record& record, std::uint64_t key, LogPlace place);
  /// Call it a few records before add(). Without that, a log of distinct errors is 1.1 to 1.2 times slower.
  void prefetch(std::uint64_t key) const { __builtin_prefetch(&slots_[key % kSlots]); }

  /// In the order of their first lines.
  const std::deque<Group>& groups(Role role) const { return of(role).groups; }
  std::uint64_t count(Role role) const { return of(role).records; }
  /// Some records had so many distinct hosts, peers and devices that only their number is known.
  bool overflowed() const { return overflowed_; }

  std::vector<LogInput> inputs;
  std::optional<WallTime> last_modified;

 private:
  struct RoleGroups {
    std::deque<Group> groups;
    std::uint64_t records = 0;
    std::size_t bytes = 0;
    std::optional<LogTime> earliest;
  };

  struct Slot {
    std::uint64_t key = 0;
    Group* group = nullptr;
  };

  /// An open-addressed table, 1.5 times the Groups that fit the budget. With std::unordered_map, a log of distinct
  /// errors is 1.6 times slower.
  static constexpr std::size_t kSlots = std::size_t{1} << 18;

  const RoleGroups& of(Role role) const { return roles_[static_cast<std::size_t>(role)]; }
  /// Null where it is new and would take the LogSummary past `budget`.
  Group* find_or_add(const Facts& facts, std::uint64_t key, std::size_t budget);

  std::array<RoleGroups, static_cast<std::size_t>(Role::Count)> roles_;
  std::deque<std::string> texts_;
  std::vector<Slot> slots_ = std::vector<Slot>(kSlots);
  std::size_t bytes_ = 0;
  bool overflowed_ = false;
};

}  // namespace rdmatop::triage
