#include "triage/hangs/flight_recorder.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "core/units.hpp"
#include "triage/hangs/dump_entries.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::uint32_t kMaxJobRanks = 1 << 20;
constexpr std::size_t kMaxGroupsOfRank = 4096;
constexpr std::size_t kMaxPeersKept = 64;
/// Work that is younger than this when its dump is written is still under way.
constexpr Duration kRunningWork = std::chrono::seconds(10);
/// The last entries of one run's dumps are no further apart than this and two timeouts.
constexpr Duration kOneRun = std::chrono::hours(1);
constexpr std::chrono::milliseconds kLongestDumpTimeout = std::chrono::hours(24);

WallTime wall_time_of(std::int64_t nanoseconds) {
  return WallTime(std::chrono::duration_cast<WallTime::duration>(std::chrono::nanoseconds(nanoseconds)));
}

Duration timeout_of(const DumpEntry& entry) {
  return entry.timeout_ms ? std::min(std::chrono::milliseconds(*entry.timeout_ms), kLongestDumpTimeout) : kOneRun;
}

/// From "[0, 8]".
Result<std::vector<std::uint32_t>> parse_members(std::string_view text) {
  std::vector<std::uint32_t> members;
  for (std::size_t at = 0; (at = text.find_first_not_of("[], ", at)) != std::string_view::npos;) {
    const std::string_view number = text.substr(at, text.find_first_of("], ", at) - at);
    const std::optional<std::uint64_t> rank = parse_unsigned(number);
    if (!rank || *rank >= kMaxJobRanks || members.size() == kMaxJobRanks)
      return Error{fmt::format("pg_config lists a rank that is no number below {}", format_count(kMaxJobRanks))};
    members.push_back(static_cast<std::uint32_t>(*rank));
    at += number.size();
  }
  return members;
}

std::string_view folder_of(const diagnosis::RankDump& dump) {
  return std::string_view(dump.source.file).substr(0, dump.source.file.rfind('/') + 1);
}

}  // namespace

class FlightRecorderDumps::Reducer {
 public:
  Reducer(FlightRecorderDumps& all, const PlainData& data, Dump& dump) : all_(all), data_(data), dump_(dump) {}

  Status run() && {
    const PlainData::Value config = data_.find(data_.root, "pg_config");
    if (data_.list(data_.find(data_.root, "entries")).size() > kMaxDumpEntries)
      return Error{fmt::format("the dump has more than {} entries", format_count(kMaxDumpEntries))};
    if (data_.items(config).size() > 2 * kMaxGroupsOfRank) return too_many_groups();
    Status status;
    data_.for_each_pair(config, [&](PlainData::Value name, PlainData::Value group) {
      if (status) status = add_configured_group(group_name(data_, name), group);
    });
    TRY(std::move(status));
    TRY(check_rank());
    entries_ = read_entries(data_);
    link_counters();
    for (const DumpEntry& entry : entries_) {
      if (!entry.sequence) return Error{"an entry of the dump has no sequence number"};
      if (!groups_.contains(entry.group)) TRY(add_group(entry.group, "", ""));
    }
    finish_stale_entries(entries_, counters_);
    reduce_entries();
    reduce_counters();
    for (const auto& [name, index] : groups_) dump_.groups.push_back(index);
    dump_.reduced.groups.reserve(progress_.size());
    for (const auto& [index, progress] : progress_) dump_.reduced.groups.push_back(progress);
    return {};
  }

 private:
  static Error too_many_groups() {
    return {fmt::format("the dump has more than {} process groups", format_count(kMaxGroupsOfRank))};
  }

  Status add_configured_group(const std::string& name, PlainData::Value group) {
    const PlainData::Value ranks = group.kind == PlainData::Kind::List ? group : data_.find(group, "ranks");
    std::string listed;
    for (const PlainData::Value rank : data_.list(ranks)) listed += group_name(data_, rank) + ',';
    return add_group(name, group_name(data_, data_.find(group, "desc")), listed.empty() ? data_.text(ranks) : listed);
  }

  Status add_group(const std::string& name, const std::string& description, std::string_view members) {
    if (groups_.size() == kMaxGroupsOfRank) return too_many_groups();
    const std::pair key(name, std::hash<std::string_view>()(members));
    auto known = all_.group_index_.find(key);
    if (known == all_.group_index_.end()) {
      std::vector<std::uint32_t> ranks = TRY(parse_members(members));
      all_.groups_.push_back({name, description, std::move(ranks)});
      known = all_.group_index_.emplace(key, all_.groups_.size() - 1).first;
    }
    groups_[name] = known->second;
    return {};
  }

  /// A wrong rank would blame the wrong host.
  Status check_rank() const {
    const auto may_hold_rank = [&](const auto& group) {
      const std::vector<std::uint32_t>& members = all_.groups_[group.second].members;
      return members.empty() || std::ranges::find(members, dump_.reduced.rank) != members.end();
    };
    if (groups_.empty() || std::ranges::any_of(groups_, may_hold_rank)) return {};
    return Error{fmt::format("its name gives rank {}, which is in none of the dump's groups", dump_.reduced.rank)};
  }

  /// `pg_status` is keyed by the rank's own numbers for its groups, and `pg_config` by their names.
  void link_counters() {
    data_.for_each_pair(data_.find(data_.root, "pg_status"), [&](PlainData::Value id, PlainData::Value status) {
      const auto number = data_.integer(id);
      const auto enqueued = data_.integer(status, "last_enqueued_collective");
      const auto completed = data_.integer(status, "last_completed_collective");
      if (number && enqueued && completed) counters_by_id_[*number] = {*enqueued, *completed};
    });
    std::map<std::int64_t, std::string> names;
    for (const DumpEntry& entry : entries_) {
      if (entry.group_id) names.try_emplace(*entry.group_id, entry.group);
    }
    names.merge(names_in_order(names));
    if (groups_.contains("0")) names.try_emplace(0, "0");
    for (const auto& [id, name] : names) {
      if (const auto found = counters_by_id_.find(id); found != counters_by_id_.end())
        counters_.emplace(name, found->second);
    }
  }

  /// Numbers and numeric names both count up as groups are made. Nothing if the two lists or the entries disagree.
  std::map<std::int64_t, std::string> names_in_order(const std::map<std::int64_t, std::string>& from_entries) const {
    constexpr std::size_t kMaxDigits = 9;  // A longer name is a hash.
    std::map<std::uint64_t, std::string> numeric;
    for (const auto& [name, index] : groups_) {
      if (const auto number = parse_unsigned(name); number && name.size() <= kMaxDigits) numeric[*number] = name;
    }
    if (numeric.size() != groups_.size() || numeric.size() != counters_by_id_.size()) return {};
    std::map<std::int64_t, std::string> names;
    auto name = numeric.begin();
    for (const auto& [id, counters] : counters_by_id_) {
      const auto linked = from_entries.find(id);
      if (linked != from_entries.end() && linked->second != name->second) return {};
      names[id] = (name++)->second;
    }
    return names;
  }

  void reduce_entries() {
    const DumpEntry* oldest_unfinished = nullptr;
    for (const DumpEntry& entry : entries_) {
      const std::uint32_t index = groups_.at(entry.group);
      diagnosis::ProcessGroup& group = all_.groups_[index];
      group.sends = group.sends || entry.is_send || entry.send_sequence != 0;
      group.batches_sends = group.batches_sends || (entry.is_send && (entry.ends_batch() || entry.shares_sequence));
      // The entry of a send has the number of the collective before it.
      diagnosis::GroupProgress& progress = progress_.try_emplace(index, diagnosis::GroupProgress{index}).first->second;
      progress.enqueued = std::max(progress.enqueued, *entry.sequence);
      if (!entry.finished) {
        if (oldest_unfinished == nullptr) oldest_unfinished = &entry;
        add_unfinished(entry, index);
      }
      const auto waits = first_unfinished_.find(index);
      progress.completed = waits == first_unfinished_.end() ? progress.enqueued : waits->second - 1;
      if (entry.created_ns)
        dump_.last_entry = std::max(dump_.last_entry, std::optional(wall_time_of(*entry.created_ns)));
      dump_.timeout = std::max(dump_.timeout, timeout_of(entry));
      dump_.gloo = entry.backend == "gloo";
    }
    // Copying a file can only make it look later, and so cannot hide a hang.
    if (oldest_unfinished != nullptr && oldest_unfinished->created_ns && dump_.modified) {
      const WallTime created = wall_time_of(*oldest_unfinished->created_ns);
      dump_.reduced.running = *dump_.modified > created - kRunningWork &&
                              *dump_.modified < created + std::min(kRunningWork, timeout_of(*oldest_unfinished) / 2);
    }
  }

  void add_unfinished(const DumpEntry& entry, std::uint32_t index) {
    diagnosis::UnfinishedWork work{.group = index, .operation = std::string(entry.operation), .started = entry.started};
    if (entry.is_send) {
      const diagnosis::ProcessGroup& group = all_.groups_[index];
      if (entry.peer && *entry.peer < group.members.size()) work.peer = group.members[*entry.peer];
      if (entry.peer && *entry.peer < kMaxJobRanks && group.members.empty() && group.name == "0")
        work.peer = static_cast<std::uint32_t>(*entry.peer);
      if (peers_.size() == kMaxPeersKept || !peers_.insert(work.peer).second) return;
    } else {
      if (!first_unfinished_.emplace(index, *entry.sequence).second) return;
      work.sequence = entry.sequence;
      work.elements = element_count(data_, entry);
    }
    dump_.reduced.unfinished.push_back(std::move(work));
  }

  void reduce_counters() {
    for (const auto& [name, counters] : counters_) {
      const std::uint32_t index = groups_.at(name);
      // Counters lag behind entries, so only what they show as completed is sure.
      const auto [entry, is_new] =
          progress_.try_emplace(index, diagnosis::GroupProgress{index, true, counters.enqueued, counters.completed});
      if (is_new || all_.groups_[index].sends) continue;
      entry->second.enqueued = std::max(entry->second.enqueued, counters.enqueued);
      if (!first_unfinished_.contains(index))
        entry->second.completed = std::max(entry->second.completed, counters.completed);
    }
    // A dump can be asked for without entries.
    const auto is_behind = [](const auto& group) { return group.second.enqueued > group.second.completed; };
    if (entries_.empty() && std::ranges::any_of(counters_by_id_, is_behind)) dump_.reduced.unfinished.emplace_back();
  }

  FlightRecorderDumps& all_;
  const PlainData& data_;
  Dump& dump_;
  std::map<std::string, std::uint32_t> groups_;
  std::vector<DumpEntry> entries_;
  std::map<std::int64_t, DumpCounters> counters_by_id_;
  CountersByGroup counters_;
  std::map<std::uint32_t, diagnosis::GroupProgress> progress_;
  std::map<std::uint32_t, std::int64_t> first_unfinished_;
  std::set<std::optional<std::uint32_t>> peers_;
};

std::optional<std::uint32_t> rank_in_path(std::string_view path) {
  static const RE2 kPatterns[] = {{R"((?is).*rank[-_]?(\d+)(?:(?:\.|[-_][a-z])[^/]*)?)", RE2::Latin1},
                                  {R"((?is)(?:.*\D)??(\d+)(?:\.[a-z][a-z0-9]*)*)", RE2::Latin1},
                                  {R"((?is).*rank[-_]?(\d+)[^/]*(?:/[^/]*)?)", RE2::Latin1}};
  for (const RE2& pattern : kPatterns) {
    std::uint32_t rank = 0;
    if (RE2::FullMatch({path.data(), path.size()}, pattern, &rank) && rank < kMaxJobRanks) return rank;
  }
  return std::nullopt;
}

bool is_dump(const PlainData& data) {
  const std::span<const PlainData::Value> entries = data.list(data.find(data.root, "entries"));
  return data.find(data.root, "pg_config").has_items() || data.find(data.root, "pg_status").has_items() ||
         (!entries.empty() && !data.text(entries.front(), "profiling_name").empty());
}

Status FlightRecorderDumps::add(const PlainData& data, const std::string& path, std::optional<WallTime> modified) {
  const std::optional<std::uint32_t> rank = rank_in_path(path);
  if (!rank) return Error{"a flight-recorder dump's name must end in its rank, as in nccl_trace_rank_5"};
  Dump dump{.reduced = {.rank = *rank, .source = {path}}, .modified = modified};
  TRY(Reducer(*this, data, dump).run());
  // With the recorder turned off a dump is empty, which does not show that the rank had nothing to wait for.
  if (!dump.groups.empty() || !data.items(data.find(data.root, "pg_status")).empty()) dumps_.push_back(std::move(dump));
  return {};
}

std::size_t FlightRecorderDumps::drop_earlier_runs() {
  std::optional<WallTime> latest;
  Duration timeout{};
  std::map<std::uint32_t, const Dump*> newest;
  for (const Dump& dump : dumps_) {
    latest = std::max(latest, dump.last_entry);
    timeout = std::max(timeout, dump.timeout);
    const Dump*& best = newest[dump.reduced.rank];
    if (best == nullptr || dump.last_entry > best->last_entry) best = &dump;
  }
  // A folder with an older dump of some rank is an earlier run's. Its other dumps must not fill the gaps of this run.
  std::set<std::string, std::less<>> earlier;
  for (const Dump& dump : dumps_) {
    const Dump& best = *newest.at(dump.reduced.rank);
    if (dump.last_entry && dump.last_entry < best.last_entry && folder_of(dump.reduced) != folder_of(best.reduced))
      earlier.emplace(folder_of(dump.reduced));
  }
  return std::erase_if(dumps_, [&](const Dump& dump) {
    const std::optional<WallTime> time = dump.last_entry ? dump.last_entry : dump.modified;
    return earlier.contains(folder_of(dump.reduced)) || (time && latest && *time < *latest - kOneRun - 2 * timeout);
  });
}

void FlightRecorderDumps::move_into(diagnosis::HangEvidence& evidence) && {
  // Gloo numbers its collectives apart from NCCL, under the same names of groups.
  if (std::ranges::any_of(dumps_, [](const Dump& dump) { return dump.last_entry && !dump.gloo; }))
    std::erase_if(dumps_, [](const Dump& dump) { return dump.gloo; });
  evidence.earlier_dumps = drop_earlier_runs();
  std::map<std::uint32_t, Dump*> by_rank;
  for (Dump& dump : dumps_) {
    Dump*& best = by_rank[dump.reduced.rank];
    if (best == nullptr || std::tie(dump.last_entry, dump.modified) > std::tie(best->last_entry, best->modified))
      best = &dump;
  }
  std::map<std::uint32_t, std::uint32_t> kept;
  for (const auto& [rank, dump] : by_rank) {
    for (const std::uint32_t group : dump->groups) {
      if (kept.emplace(group, evidence.groups.size()).second) evidence.groups.push_back(std::move(groups_[group]));
    }
    for (diagnosis::GroupProgress& progress : dump->reduced.groups) progress.group = kept.at(progress.group);
    for (diagnosis::UnfinishedWork& work : dump->reduced.unfinished) {
      if (work.group) work.group = kept.at(*work.group);
    }
    evidence.dumps.push_back(std::move(dump->reduced));
  }
}

}  // namespace rdmatop::triage
