#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/hangs.hpp"
#include "triage/sections.hpp"

namespace rdmatop::triage {

/// Records with the same Facts, with the place and time of the earliest. An event's are of one Section, with no long
/// pause between them. Those that describe the job are one Group wherever they stand.
struct Group {
  Facts facts;  ///< Its text is in `storage`.
  std::uint64_t count = 0;
  LogPlace place;
  std::optional<LogTime> time;
  std::string text;  ///< Kept only for those that may be quoted.
  std::uint32_t section = 0;
  std::vector<std::uint32_t> other_sections;  ///< In order.

  // At the last record.
  std::uint32_t steps = 0, communicators = 0;  ///< The Section's counts.
  std::optional<LogTime> last_time;

  std::uint32_t earlier_groups = 0;  ///< With the same Facts.
  std::uint64_t key = 0;
  std::vector<char> storage;
};

/// What was found in the logs: repeats are counted, not kept, and memory use is bounded.
class LogSummary {
 public:
  LogSummary() = default;
  LogSummary(LogSummary&&) noexcept = default;
  LogSummary& operator=(LogSummary&&) noexcept = default;

  /// A 64-bit hash of the record's Facts. Separate from add(), so that threads compute it in parallel.
  static std::uint64_t key_of(const Record& record);
  /// In the order of the logs.
  void add(const Record& record, std::uint64_t key, LogPlace place);
  /// Call it a few records before add(). Without that, a log of distinct errors is 1.1 to 1.2 times slower.
  void prefetch(std::uint64_t key) const {
    __builtin_prefetch(&slots_[in_section(key, section_) & (slots_.size() - 1)]);
  }

  /// After the last add().
  void settle_host_names();

  /// In the order of their first lines.
  const std::deque<Group>& groups(Role role) const { return of(role).groups; }
  const std::deque<Section>& sections() const { return splitter_.sections; }
  /// Some records had so many distinct hosts, peers and devices that only their number is known.
  bool overflowed() const { return overflowed_; }

  std::vector<LogInput> inputs;
  std::vector<std::optional<WallTime>> modified;  ///< For each input.
  diagnosis::HangEvidence hang_files;             ///< From the flight-recorder dumps and RAS reports.

 private:
  struct RoleGroups {
    std::deque<Group> groups;
    std::size_t bytes = 0;
    std::size_t quoted = 0;  ///< In the present section.
    std::optional<LogTime> earliest;
  };

  struct Slot {
    std::uint64_t key = 0;
    Group* group = nullptr;
  };

  static constexpr std::size_t kFirstSlots = 256;

  static std::uint64_t in_section(std::uint64_t key, std::uint32_t section) {
    return key + section * 0x9e3779b97f4a7c15;
  }
  const RoleGroups& of(Role role) const { return roles_[static_cast<std::size_t>(role)]; }
  Slot& slot_of(std::uint64_t key);
  void fill_slots(std::size_t size);
  /// Null where it is new and would take the LogSummary past `budget`.
  Group* find_or_add(const Record& record, std::uint64_t key, std::size_t budget);
  void enter_section(std::uint32_t section);
  void drop_details_of_earlier_runs();

  SectionSplitter splitter_;
  std::uint32_t section_ = 0;
  std::array<RoleGroups, static_cast<std::size_t>(Role::Count)> roles_;
  /// An open-addressed table, a power of two long. With std::unordered_map, a log of distinct errors is 1.6 times
  /// slower.
  std::vector<Slot> slots_ = std::vector<Slot>(kFirstSlots);
  std::size_t used_slots_ = 0;
  std::size_t bytes_ = 0, bytes_after_dropping_ = 0;
  bool overflowed_ = false;
};

}  // namespace rdmatop::triage
