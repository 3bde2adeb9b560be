#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/hang_rules.hpp"

namespace rdmatop::diagnosis {
namespace {

using WaitGroup = WaitTable::Group;
using WaitMember = WaitTable::Member;

constexpr std::size_t kMaxRanksOfHost = 16;
/// At most one rank in this many is "few".
constexpr std::size_t kFewRanksShare = 8;

/// The members of a group whose first unfinished collective there is the same.
struct WaitedCollective {
  const WaitGroup* group = nullptr;
  std::int64_t sequence = 0;
  std::vector<std::pair<std::uint32_t, const WaitMember*>> waiters;
};

std::string of_group(const WaitGroup& group) {
  if (group.name.empty() || group.name == "0") return "";
  if (group.description.empty() || group.description == "undefined") return " of group " + printable(group.name);
  return fmt::format(" of group {} ({})", printable(group.name), printable(group.description));
}

std::string collective_name(const WaitedCollective& collective) {
  return fmt::format("collective {}{}", collective.sequence, of_group(*collective.group));
}

std::string ranks_wait(std::size_t count) { return count_of(count, "rank waits", "ranks wait"); }

/// In a broadcast, say, the root finishes whether or not the others have entered.
bool can_finish_early(std::string_view operation) {
  std::string name = to_lower(operation);
  std::erase(name, '_');
  return !(name.starts_with("allreduce") || name.starts_with("allgather") || name.starts_with("reducescatter") ||
           name == "barrier");
}

std::string call_of(const WaitMember& member) {
  if (member.work == nullptr || !member.work->elements) return printable(member.operation);
  return fmt::format("{} on {}", printable(member.operation), count_of(*member.work->elements, "element"));
}

class WaitRules {
 public:
  explicit WaitRules(const WaitTable& table) : table_(table) {
    for (const auto& [rank, state] : table.ranks) {
      waiting_ += state.waits ? 1 : 0;
      timed_out_ = timed_out_ || state.timed_out;
    }
    for (const WaitGroup& group : table.groups) {
      if (!group.numbered) continue;
      std::map<std::int64_t, WaitedCollective> by_sequence;
      for (const auto& [rank, member] : group.reports) {
        if (member.waits_in) by_sequence[*member.waits_in].waiters.emplace_back(rank, &member);
      }
      for (auto& [sequence, collective] : by_sequence)
        collectives_[&group].push_back({&group, sequence, std::move(collective.waiters)});
    }
  }

  HangDiagnosis run() && {
    if (!is_hung()) return {};
    for (const auto& [group, collectives] : collectives_) {
      find_passed(*group, collectives);
      for (const WaitedCollective& collective : collectives) {
        find_other_calls(collective);
        find_not_started(collective);
      }
    }
    find_sends_not_started();
    find_idle_in_dumps();
    find_behind_in_logs();
    limit_by_number();
    const std::optional<std::string> entered = found_.empty() && !rejected_ ? entered_by_all() : std::nullopt;
    if (found_.empty() && !rejected_ && !entered) {
      find_only_ranks_not_waiting();
      find_in_other_group();
    }
    HangDiagnosis result{.hung = true, .all_entered = entered.has_value(), .summary = entered ? *entered : summary()};
    for (auto& [rank, hung] : found_) result.ranks.push_back(std::move(hung));
    return result;
  }

 private:
  /// Without a timeout, the dumps may be those of a running job with some work under way.
  bool is_hung() const {
    if (timed_out_) return true;
    std::size_t stuck = 0;
    for (const auto& [rank, state] : table_.ranks)
      stuck += state.waits && (state.dump == nullptr || !state.dump->running) ? 1 : 0;
    if (stuck == 0 || stuck * 2 < table_.ranks.size()) return false;
    // Somebody must wait for something that nobody has finished.
    return collectives_.empty() ||
           std::ranges::any_of(
               collectives_,
               [](const auto& entry) { return entry.second.back().sequence > last_completed(*entry.first); }) ||
           !awaited_peers().empty();
  }

  static std::int64_t last_completed(const WaitGroup& group) {
    std::int64_t last = 0;
    for (const auto& [rank, member] : group.reports) last = std::max(last, member.completed.value_or(0));
    return last;
  }

  /// For each rank, one that waits to send to it or receive from it.
  std::map<std::uint32_t, std::uint32_t> awaited_peers() const {
    std::map<std::uint32_t, std::uint32_t> awaited;
    for (const auto& [rank, state] : table_.ranks) {
      if (state.dump == nullptr) continue;
      for (const UnfinishedWork& work : state.dump->unfinished) {
        if (work.peer) awaited.emplace(*work.peer, rank);
      }
    }
    return awaited;
  }

  bool all_reported() const { return table_.ranks.size() == table_.world_size; }

  /// Keeps the first of the most confident findings about a rank.
  void name(std::uint32_t rank, HangReason reason, Confidence confidence, std::string what, std::string why,
            const Citation* source) {
    const auto known = found_.find(rank);
    if (known != found_.end() && known->second.confidence >= confidence) return;
    HungRank& hung = found_[rank] = {rank, {}, reason, confidence, std::move(what), std::move(why)};
    if (source != nullptr) hung.source = *source;
  }

  /// Others finished a collective, so this rank had done its part, and yet it did not finish.
  void find_passed(const WaitGroup& group, const std::vector<WaitedCollective>& collectives) {
    const std::int64_t last = last_completed(group);
    std::size_t stuck = 0, passed = 0;
    bool passed_and_waits = false;
    for (const auto& [rank, member] : group.reports) {
      if (member.waits_in && *member.waits_in <= last) ++stuck;
      if (member.completed != last) continue;
      ++passed;
      passed_and_waits = passed_and_waits || table_.ranks.at(rank).waits;
    }
    if (stuck == 0 || stuck > passed || !passed_and_waits) return;
    for (const WaitedCollective& collective : collectives) {
      if (collective.sequence > last) break;
      for (const auto& [rank, member] : collective.waiters) {
        // A network fault in the last step of a collective also leaves some members one behind.
        const bool far_behind = last > collective.sequence;
        const bool alone = passed + 1 == group.members.size() && member->oldest;
        if (can_finish_early(member->operation) && !(alone && (far_behind || member->operation.empty()))) continue;
        if (group.name.empty() && !(alone && passed >= 3)) continue;
        if (!far_behind && stuck > 1 && !on_one_host(ranks_of(collective))) continue;
        name(rank, HangReason::GpuStopped,
             far_behind && member->work != nullptr ? Confidence::High : Confidence::Medium,
             "stopped in " + collective_name(collective),
             fmt::format("it enqueued that collective and never finished it, while {} finished collective {}",
                         count_of(passed, "other rank"), last),
             member->source);
      }
    }
  }

  void find_other_calls(const WaitedCollective& collective) {
    // Dumps and log lines spell operations differently.
    const bool dumped =
        std::ranges::any_of(collective.waiters, [](const auto& w) { return w.second->work != nullptr; });
    const auto comparable = [&](const WaitMember& m) { return (m.work != nullptr) == dumped && !m.operation.empty(); };
    std::map<std::string, std::size_t> calls;
    std::size_t total = 0;
    for (const auto& [rank, member] : collective.waiters) {
      if (!comparable(*member)) continue;
      ++calls[call_of(*member)];
      ++total;
    }
    if (calls.size() < 2) return;
    mismatched_.insert(&collective);
    const auto& [usual, count] = *std::ranges::max_element(calls, {}, [](const auto& call) { return call.second; });
    // Without names, equal numbers may belong to different groups.
    const bool named = !collective.group->name.empty();
    if (count * 2 <= total || (!named && total - count > 1)) return;
    const bool sure = named && count >= 3 && count * 2 > collective.group->members.size() && total - count == 1;
    for (const auto& [rank, member] : collective.waiters) {
      if (!comparable(*member) || call_of(*member) == usual) continue;
      name(rank, HangReason::OtherCollective, sure ? Confidence::High : Confidence::Medium,
           fmt::format("called {} as {}", call_of(*member), collective_name(collective)),
           fmt::format("{} called {}", count_of(count, "other rank"), usual), member->source);
    }
  }

  void find_not_started(const WaitedCollective& collective) {
    std::size_t started = 0;
    std::vector<std::pair<std::uint32_t, const WaitMember*>> late;
    for (const auto& waiter : collective.waiters) {
      if (waiter.second->work == nullptr) continue;
      if (waiter.second->work->started) {
        ++started;
      } else if (waiter.second->oldest) {
        late.push_back(waiter);
      }
    }
    if (late.size() > started) return;
    for (const auto& [rank, member] : late) {
      name(rank, HangReason::GpuStopped, late.size() == 1 && started >= 3 ? Confidence::High : Confidence::Medium,
           fmt::format("enqueued {}, but its GPU never started it", collective_name(collective)),
           fmt::format("{} started it, and this rank has no older collective to wait for",
                       count_of(started, "other rank")),
           member->source);
    }
  }

  /// The peer, if the oldest unfinished work of two ranks is a send and its receive.
  const RankDump* matching_peer(const WaitTable::Rank& state) const {
    if (state.dump == nullptr || state.dump->unfinished.empty()) return nullptr;
    const UnfinishedWork& own = state.dump->unfinished.front();
    const auto peer = own.peer ? table_.ranks.find(*own.peer) : table_.ranks.end();
    if (peer == table_.ranks.end() || peer->second.dump == nullptr || peer->second.dump->unfinished.empty())
      return nullptr;
    const UnfinishedWork& theirs = peer->second.dump->unfinished.front();
    const bool match =
        theirs.peer == state.dump->rank && theirs.group == own.group && theirs.operation != own.operation;
    return match ? peer->second.dump : nullptr;
  }

  void find_sends_not_started() {
    for (const auto& [rank, state] : table_.ranks) {
      const RankDump* peer = matching_peer(state);
      if (peer == nullptr || !peer->unfinished.front().started || state.dump->unfinished.front().started) continue;
      name(rank, HangReason::GpuStopped, Confidence::Medium, "enqueued a send or receive, but its GPU never started it",
           fmt::format("rank {} started its side, and this rank has no older work to wait for", peer->rank),
           state.source);
    }
  }

  /// A dump covers all groups: a rank with nothing unfinished waits for nobody, so the waits lead back to it.
  void find_idle_in_dumps() {
    const auto is_idle = [&](std::uint32_t rank) {
      const auto state = table_.ranks.find(rank);
      return state != table_.ranks.end() && state->second.dump != nullptr && !state->second.waits;
    };
    const auto source_of = [&](std::uint32_t rank) { return table_.ranks.at(rank).source; };
    const bool nearly_all_wait = waiting_ >= 3 && waiting_ * 4 >= table_.world_size * 3;
    const Confidence confidence = nearly_all_wait ? Confidence::High : Confidence::Medium;
    std::map<std::uint32_t, const WaitedCollective*> missed;
    for (const auto& [group, collectives] : collectives_) {
      const WaitedCollective& last = collectives.back();
      const bool open = last.sequence > last_completed(*group);
      const auto note = [&](std::uint32_t rank) {
        if (!is_idle(rank)) return;
        const WaitedCollective*& best = missed[rank];
        if (best == nullptr || at_front(last) > at_front(*best)) best = &last;
      };
      for (const auto& [rank, member] : group->reports) {
        if (member.enqueued < last.sequence) note(rank);
      }
      for (const std::uint32_t rank : group->members) {
        if (open && !group->reports.contains(rank)) note(rank);
      }
    }
    for (const auto& [rank, collective] : missed) {
      name(rank, HangReason::NeverEntered, confidence, "never entered " + collective_name(*collective),
           fmt::format("{} in it, and this rank's dump has no unfinished work", ranks_wait(collective->waiters.size())),
           source_of(rank));
    }
    for (const auto& [rank, waiter] : awaited_peers()) {
      if (!is_idle(rank)) continue;
      name(rank, HangReason::NeverEntered, confidence,
           fmt::format("never posted the send or receive that rank {} waits for", waiter),
           "its dump has no unfinished work", source_of(rank));
    }
    for (const WaitGroup& group : table_.groups) {
      if (group.numbered || !group.has_wait) continue;
      for (const std::uint32_t rank : group.members) {
        if (!is_idle(rank)) continue;
        name(rank, HangReason::NeverEntered, Confidence::Medium, "never entered a collective" + of_group(group),
             "other members wait in one, and this rank's dump has no unfinished work", source_of(rank));
      }
    }
  }

  /// How many of its waiters have no older work unfinished.
  std::size_t at_front(const WaitedCollective& collective) {
    const auto [entry, is_new] = at_front_.emplace(&collective, 0);
    if (is_new) entry->second = std::ranges::count_if(collective.waiters, [](auto& w) { return w.second->oldest; });
    return entry->second;
  }

  /// A log line covers one group: a rank that is behind there may be waiting in another, with its timeout yet to come.
  void find_behind_in_logs() {
    std::map<std::uint32_t, const WaitedCollective*> behind;
    for (const auto& [group, collectives] : collectives_) {
      for (const auto& [rank, member] : group->reports) {
        const WaitTable::Rank& state = table_.ranks.at(rank);
        if (state.waits || state.dump != nullptr || !member.enqueued) continue;
        // Numbers without a group are the same group's only if they lead up to the collective.
        const std::int64_t gap = collectives.back().sequence - *member.enqueued;
        if (group->name.empty() ? gap == 1 : gap > 0) behind.emplace(rank, &collectives.back());
      }
    }
    const bool one_group = std::ranges::count_if(table_.groups, &WaitGroup::has_wait) == 1;
    const bool others_wait = waiting_ + behind.size() == table_.world_size;
    std::vector<std::uint32_t> ranks;
    ranks.reserve(behind.size());
    for (const auto& [rank, collective] : behind) ranks.push_back(rank);
    const bool few = ranks.size() == 1 || (one_group && (ranks.size() == 2 || on_one_host(ranks)));
    if (!few || !(others_wait || (one_group && ranks.size() == 1 && waiting_ * 2 >= table_.world_size))) {
      rejected_ = rejected_ || !behind.empty();
      return;
    }
    for (const auto& [rank, collective] : behind) {
      const WaitMember& member = collective->group->reports.at(rank);
      const bool sure = ranks.size() == 1 && others_wait && table_.world_size_known && waiting_ >= 2;
      name(rank, HangReason::NeverEntered, sure ? Confidence::High : Confidence::Medium,
           "never entered " + collective_name(*collective),
           fmt::format("{} in it, and the last that this rank enqueued is {}", ranks_wait(collective->waiters.size()),
                       *member.enqueued),
           member.source);
    }
  }

  static std::vector<std::uint32_t> ranks_of(const WaitedCollective& collective) {
    std::vector<std::uint32_t> ranks;
    for (const auto& [rank, member] : collective.waiters) {
      ranks.push_back(rank);
      if (ranks.size() > kMaxRanksOfHost) break;
    }
    return ranks;
  }

  /// By their hosts' names, or else by being numbered as launchers number the ranks of a host. `ranks` is sorted.
  bool on_one_host(const std::vector<std::uint32_t>& ranks) const {
    if (ranks.empty() || ranks.size() > kMaxRanksOfHost) return false;
    std::set<std::string> hosts;
    for (const std::uint32_t rank : ranks) {
      const auto host = table_.hosts.find(rank);
      hosts.insert(host == table_.hosts.end() ? "" : host->second);
    }
    if (!hosts.contains("")) return hosts.size() == 1;
    return ranks.back() - ranks.front() + 1 == ranks.size() && ranks.front() % ranks.size() == 0;
  }

  /// Many ranks rarely fail at once. More likely they share a cause, such as storage.
  void limit_by_number() {
    std::vector<std::uint32_t> ranks;
    ranks.reserve(found_.size());
    for (const auto& [rank, hung] : found_) ranks.push_back(rank);
    const bool few = ranks.size() <= std::max<std::size_t>(1, table_.world_size / kFewRanksShare);
    const bool together = ranks.size() <= 2 || on_one_host(ranks);
    if (ranks.size() * 2 > table_.world_size || (!together && (!few || ranks.size() > kMaxRanksOfHost))) {
      rejected_ = true;
      found_.clear();
    }
    if (few && together) return;
    for (auto& [rank, hung] : found_) hung.confidence = std::min(hung.confidence, Confidence::Medium);
  }

  /// The summary, if everybody who is needed has entered some work, and yet it does not finish.
  std::optional<std::string> entered_by_all() {
    if (!mismatched_.empty()) return std::nullopt;
    for (const auto& [group, collectives] : collectives_) {
      const WaitedCollective& first = collectives.front();
      const bool members_known = table_.world_size_known || first.waiters.front().second->work != nullptr;
      if (members_known && group->members.size() > 1 && at_front(first) == group->members.size())
        return fmt::format("all {} ranks wait in {}", format_count(first.waiters.size()), collective_name(first));
    }
    for (const auto& [rank, state] : table_.ranks) {
      if (const RankDump* peer = matching_peer(state))
        return fmt::format("ranks {} and {} both wait in a send from one to the other", rank, peer->rank);
    }
    return std::nullopt;
  }

  /// All ranks wait but one, or but those of one host.
  void find_only_ranks_not_waiting() {
    const std::uint64_t count = table_.world_size - waiting_;
    const bool few = count == 1 ? waiting_ >= 3 : count * kFewRanksShare <= table_.world_size;
    if (count == 0 || count > kMaxRanksOfHost || !few || !mismatched_.empty()) return;
    std::vector<std::uint32_t> ranks;
    for (std::uint32_t rank = 0; rank < table_.world_size; ++rank) {
      const auto state = table_.ranks.find(rank);
      if (state != table_.ranks.end() && state->second.dump != nullptr && !state->second.waits) return;
      if (state == table_.ranks.end() || !state->second.waits) ranks.push_back(rank);
    }
    if (!on_one_host(ranks) || (count > 1 && !is_size_of_host(count)) || !waits_can_lead_to(ranks)) return;
    const Confidence confidence =
        count == 1 && waiting_ >= 7 && table_.world_size_known ? Confidence::Medium : Confidence::Low;
    const std::string why = fmt::format("{} of {} ranks wait", format_count(waiting_), format_count(table_.world_size));
    for (const std::uint32_t rank : ranks) {
      if (const auto state = table_.ranks.find(rank); state != table_.ranks.end()) {
        name(rank, HangReason::NeverEntered, confidence, "was alive and reported no unfinished collective", why,
             state->second.source);
      } else {
        name(rank, HangReason::NoReport, confidence, "reported neither a timeout nor a dump", why, nullptr);
      }
    }
  }

  /// Two neighbours can be missing by chance, so fewer than four count as a host only if another host has as many.
  bool is_size_of_host(std::size_t count) const {
    if (table_.hosts.empty()) return count >= 4;
    const std::string& first = table_.hosts.begin()->second;
    return std::cmp_equal(
        count, std::ranges::count_if(table_.hosts, [&](const auto& entry) { return entry.second == first; }));
  }

  /// False if one of them is known to have finished what others wait in.
  bool waits_can_lead_to(const std::vector<std::uint32_t>& ranks) const {
    for (const auto& [group, collectives] : collectives_) {
      for (const std::uint32_t rank : ranks) {
        const auto report = group->reports.find(rank);
        if (report != group->reports.end() && report->second.enqueued >= collectives.back().sequence) return false;
      }
    }
    return true;
  }

  /// One rank waits alone in one group, and is the only one missing from a collective in another.
  void find_in_other_group() {
    if (!all_reported() || waiting_ != table_.world_size || !mismatched_.empty()) return;
    std::map<std::uint32_t, const WaitedCollective*> alone;
    for (const auto& [group, collectives] : collectives_) {
      const WaitedCollective& last = collectives.back();
      if (last.waiters.size() == 1 && at_front(last) == 1 && last.waiters.front().second->work != nullptr)
        alone[last.waiters.front().first] = &last;
    }
    if (alone.size() != 1) return;
    const auto [rank, own] = *alone.begin();
    for (const auto& [group, collectives] : collectives_) {
      const WaitedCollective& last = collectives.back();
      const std::size_t entered = at_front(last);
      if (entered < 2 || entered + 1 != group->members.size() || last.waiters.size() != entered) continue;
      if (std::ranges::find(group->members, rank) == group->members.end()) continue;
      if (const auto report = group->reports.find(rank); report != group->reports.end() && report->second.waits_in)
        continue;
      name(rank, HangReason::OtherCollective, Confidence::Medium, "waits alone in " + collective_name(*own),
           fmt::format("{} for it in {}", ranks_wait(entered), collective_name(last)), table_.ranks.at(rank).source);
    }
  }

  std::string summary() const {
    const WaitedCollective* largest = nullptr;
    for (const auto& [group, collectives] : collectives_) {
      for (const WaitedCollective& collective : collectives) {
        if (largest == nullptr || collective.waiters.size() > largest->waiters.size()) largest = &collective;
      }
    }
    std::string text = ranks_wait(waiting_);
    if (largest != nullptr && largest->waiters.size() == waiting_) {
      text += " in " + collective_name(*largest);
    } else {
      text += " in collectives, sends or receives";
    }
    if (!mismatched_.empty()) text += ", and their calls differ";
    if (!all_reported()) text += "; nothing was read from " + count_of(table_.world_size - table_.ranks.size(), "rank");
    return text;
  }

  const WaitTable& table_;
  std::size_t waiting_ = 0;
  bool timed_out_ = false;
  /// In order of sequence number. The keys point into one vector, so their order is that of the groups.
  std::map<const WaitGroup*, std::vector<WaitedCollective>> collectives_;
  std::map<const WaitedCollective*, std::size_t> at_front_;
  std::set<const WaitedCollective*> mismatched_;
  std::map<std::uint32_t, HungRank> found_;
  bool rejected_ = false;  ///< Some ranks are behind, but too many or too uncertain to name.
};

}  // namespace

HangDiagnosis diagnose_waits(const WaitTable& table) { return WaitRules(table).run(); }

}  // namespace rdmatop::diagnosis
