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

/// All the records with the same Facts, cited by the earliest.
struct Group {
  Facts facts;  ///< Its text is the LogSummary's.
  std::uint64_t count = 0;
  LogPlace place;
  std::optional<LogTime> time;
  std::string text;  ///< Kept only for those that may be quoted.
};

/// What is left of the logs after reading: repeats are counted, not kept, and memory is bounded whatever comes.
class LogSummary {
 public:
  LogSummary() = default;
  LogSummary(LogSummary&&) = default;
  LogSummary& operator=(LogSummary&&) = default;

  /// A 64-bit hash that stands for the record's Group. Apart from add(), so that many threads can work it out.
  static std::uint64_t key_of(const Record& record, std::uint32_t file);
  /// In the order of the logs.
  void add(const Record& record, std::uint64_t key, LogPlace place);
  /// Fetches into the cache what add() will need for this key.
  void expect(std::uint64_t key) const { __builtin_prefetch(&slots_[key % kSlots]); }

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

  /// Half as many again as the Groups that the memory budget allows.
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
