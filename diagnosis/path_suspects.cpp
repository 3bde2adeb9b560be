#include "diagnosis/path_suspects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/address_book.hpp"
#include "core/units.hpp"

namespace rdmatop::diagnosis {
namespace {

/// A host on this many failed paths is not there by chance.
constexpr std::size_t kPathsBeyondChance = 5;
/// More than this many hosts that fail together more likely share a switch.
constexpr std::size_t kMaxCulprits = 2;

bool touches(const JobEvent& failure, const NameSet& hosts) {
  return hosts.contains(failure.host) || hosts.contains(failure.peer);
}

class PathSearch {
 public:
  PathSearch(const JobEvidence& evidence, const Cascade& cascade, const NameSet& known)
      : evidence_(evidence), cascade_(cascade), known_(known), silent_(silent_hosts(evidence)) {}

  PathSuspects find() const {
    for (const JobEvents& first : cascade_.first_failures()) {
      if (PathSuspects found = common_ends(first); found.explain_all || !found.suspects.empty()) {
        if (known_.empty() && found.suspects.size() == 1 && failed_long_before_its_peers(found.suspects[0].host))
          return {};
        add_later_culprits(found.suspects);
        return found;
      }
    }
    if (!known_.empty()) return {};
    for (const auto rule : {&PathSearch::silent_peers, &PathSearch::one_end_of_a_pair, &PathSearch::peer_of_many_ranks,
                            &PathSearch::one_rail}) {
      if (std::vector<Suspect> found = (this->*rule)(); !found.empty()) return {std::move(found)};
    }
    return {};
  }

 private:
  /// Takes out the failures that follow from those of the `failed` hosts, at any remove, and returns them.
  JobEvents take_followers(JobEvents& failures, NameSet failed) const {
    std::multimap<std::string_view, const JobEvent*> toward;
    for (const JobEvent* each : cascade_.failures()) {
      // A host whose first error was another one did not fail of this.
      const bool is_its_first = time_between(cascade_.first_error_of(each->host)->when, each->when).value_or(0s) <= 1s;
      if (is_its_first && (cascade_.may_follow(*each) || failed.contains(each->peer))) toward.emplace(each->peer, each);
    }
    for (std::vector<std::string_view> pending(failed.begin(), failed.end()); !pending.empty();) {
      const auto [begin, end] = toward.equal_range(pending.back());
      pending.pop_back();
      for (auto each = begin; each != end; ++each) {
        if (failed.insert(each->second->host).second) pending.push_back(each->second->host);
      }
    }
    const auto is_follower = [&](const JobEvent& each) {
      return failed.contains(each.peer) && cascade_.may_follow(each);
    };
    JobEvents followers = select(failures, is_follower);
    failures = select(failures, std::not_fn(is_follower));
    return followers;
  }

  /// On a peer that reports nothing. It is then the culprit only if the retry time is what the logs suggest, and
  /// otherwise the first victim.
  bool failed_long_before_its_peers(std::string_view host) const {
    const JobEvent* own = cascade_.first_error_of(host);
    if (own == nullptr || !cascade_.is_timed() || cascade_.first_error_of(own->peer) != nullptr) return false;
    return paths_of(select(cascade_.failures(), [&](const JobEvent& each) {
             return touches(each, {host}) && time_between(own->when, each.when).value_or(0s) < 2 * kClockSkew;
           })).count() < 2;
  }

  /// On two paths, too early to follow from another host's failure.
  bool fails_early(std::string_view host) const {
    const Duration wave = evidence_.retry_time.is_certain ? cascade_.first_wave() : 2 * kClockSkew;
    const auto is_early = [&](const JobEvent& each) { return touches(each, {host}) && cascade_.is_within(each, wave); };
    const std::size_t early = paths_of(select(cascade_.failures(), is_early)).count();
    return early >= 2 || (early == 1 && silent_.contains(host));
  }

  /// The host that may have this address: it fails on its own peers at the same time, under its name.
  std::string_view possible_owner(std::string_view address, const FailedPaths& paths) const {
    if (!is_address(address) || evidence_.addresses_are_known || !cascade_.is_timed()) return {};
    const FailedPaths::End& end = *paths.end_of(address);
    const std::string_view rail = only_name(end.far_devices);
    std::string_view owner;
    for (const auto& [host, other] : paths.ends()) {
      const bool fits = rail.empty() ? end.reporters.size() >= 3 : only_name(other.devices) == rail;
      if (!fits || end.reporters.contains(host) || !other.reports() || !other.reporters.empty()) continue;
      if (owner.empty() || other.others() > paths.end_of(owner)->others()) owner = host;
    }
    return owner;
  }

  bool stands_out(std::string_view host, const FailedPaths::End& end, bool is_first) const {
    const std::size_t others = end.others();
    // In one host's log, every path ends at that host.
    if (end.reporters.size() < 2 && evidence_.hosts.size() <= 2) return false;
    if (end.reporters.empty()) return is_first && others >= 3;
    // A host that still runs has lost one NIC. Two paths on two rails more likely share a spine.
    if (others == 2 && end.reports() && std::max(end.devices.size(), end.far_devices.size()) > 1) return false;
    if (is_first) return others >= 2;
    if (cascade_.is_timed()) return others >= 2 && fails_early(host);
    // With no times, a host whose own errors are not here may be one that failed earlier.
    if (!evidence_.hosts.contains(host)) return false;
    return end.reporters.size() >= 2 && (others >= 3 || silent_.contains(host));
  }

  bool includes_the_earliest(const JobEvents& first, const NameSet& culprits) const {
    if (cascade_.is_timed()) {
      return std::ranges::any_of(
          first, [&](const JobEvent* each) { return touches(*each, culprits) && cascade_.is_within(*each, 1s); });
    }
    const auto is_elsewhere = [&](const JobEvent* each) { return !touches(*each, culprits); };
    const JobEvents& all = cascade_.failures();
    if (all.front()->when.source != all.back()->when.source) {
      return std::ranges::none_of(culprits, is_address) || std::ranges::none_of(first, is_elsewhere);
    }
    // One file has them in order, so the first two paths are of the fault itself.
    const NameSet pair{all.front()->host, all.front()->peer};
    const auto second =
        std::ranges::find_if(all, [&](const JobEvent* each) { return NameSet{each->host, each->peer} != pair; });
    return !is_elsewhere(all.front()) && (second == all.end() || !is_elsewhere(*second));
  }

  /// The fewest hosts that are an end of nearly all the `first` failures.
  PathSuspects common_ends(const JobEvents& first) const {
    const FailedPaths all = paths_of(first);
    NameSet culprits = known_;
    std::vector<std::string_view> found;
    NameSet owners;
    JobEvents rest = first;
    JobEvents followers;
    FailedPaths left;
    while (true) {
      rest = select(rest, [&](const JobEvent& each) { return !touches(each, culprits); });
      for (const JobEvent* each : take_followers(rest, culprits)) followers.push_back(each);
      left = paths_of(rest);
      const std::string_view host = left.commonest_end();
      if (host.empty() || known_.size() + found.size() >= kMaxCulprits ||
          !stands_out(host, *left.end_of(host), culprits.empty()))
        break;
      culprits.insert(host);
      found.push_back(host);
      if (const std::string_view owner = possible_owner(host, left); !owner.empty()) owners.insert(owner);
      culprits.insert(owners.begin(), owners.end());
    }
    const std::size_t own =
        paths_of(select(first, [&](const JobEvent& each) { return touches(each, culprits); })).count();
    // On the clock, what failed together did not follow one from the other.
    const std::size_t at_once = cascade_.is_timed() ? paths_of(followers).count() : 0;
    // A spine fails many paths of the hosts whose neighbours are on other leaves, and on every rail.
    const auto fails_on_rails = [&](std::string_view host) {
      const FailedPaths::End& end = *all.end_of(host);
      const bool may_still_run = is_address(host) ? !evidence_.addresses_are_known : end.reports();
      return may_still_run && std::max(end.devices.size(), end.far_devices.size()) > 1;
    };
    const bool several = found.size() > 1;
    // Hosts that each lose many peers on one rail are more likely outside the switch that failed.
    const auto rail_lost_by = [&](std::string_view host) {
      const FailedPaths::End& end = *all.end_of(host);
      return end.reporters.size() * 2 < end.others() ? only_name(end.devices) : "";
    };
    if (several && !rail_lost_by(found[0]).empty() && rail_lost_by(found[0]) == rail_lost_by(found[1])) return {};
    PathSuspects result{.explain_all = own > 0 && left.count() * (several ? 10 : 4) <= own && at_once * 2 <= own &&
                                       !(several && std::ranges::any_of(found, fails_on_rails))};
    if (!result.explain_all) {
      const auto is_other = [&](const JobEvent& each) { return !touches(each, culprits); };
      const FailedPaths others = paths_of(select(first, is_other));
      const std::size_t next = others.ends().empty() ? 0 : others.end_of(others.commonest_end())->others();
      std::erase_if(found, [&](std::string_view host) {
        return all.end_of(host)->others() < std::max(kPathsBeyondChance, 2 * next + 2);
      });
    }
    owners.insert(found.begin(), found.end());
    if (!found.empty() && known_.empty() && !includes_the_earliest(first, owners)) return {};
    for (const std::string_view host : found) result.suspects.push_back(common_end(host, all));
    return result;
  }

  CauseList causes_at(const FailedPaths::End& end, bool on_one_nic) const {
    if (evidence_.failure == FailureClass::NotRdma) return "process_died host_down";
    if (evidence_.failure != FailureClass::RetryExceeded) return evidence_.causes;
    if (evidence_.phase == JobPhase::StartUp) return "no_route wrong_gid mtu_mismatch link_fault";
    if (end.reports()) return "link_fault adapter_failure mtu_mismatch";
    return on_one_nic ? CauseList("link_fault process_died host_down") : CauseList("host_down process_died");
  }

  Suspect common_end(std::string_view host, const FailedPaths& paths) const {
    const FailedPaths::End& end = *paths.end_of(host);
    const bool by_rail = end.devices.empty() && end.reporters.size() >= 2;
    const std::string_view device = only_name(by_rail ? end.far_devices : end.devices);
    std::string why = fmt::format("it is one end of {} of the {} of hosts that failed first",
                                  format_count(end.others()), count_of(paths.count(), "pair"));
    if (!end.reporters.empty()) why += fmt::format(", and the peer in the errors of {}", name_or_count(end.reporters));
    if (by_rail && !device.empty()) why += "; its NIC is assumed to be the one on which all its peers failed";
    const bool timed_out = evidence_.failure == FailureClass::RetryExceeded;
    return {.host = std::string(host),
            .device = std::string(device),
            .reason = SuspectReason::CommonPeer,
            .why = std::move(why),
            .what = !timed_out              ? "is the common end of the failed connections"
                    : end.reporters.empty() ? "could not reach its peers"
                                            : "stopped answering",
            .confidence = end.reporters.empty() ? Confidence::Low : Confidence::Medium,
            .causes = causes_at(end, !device.empty()).all()};
  }

  /// A second fault may be noticed up to a retry time after the first. Hosts that the launcher stopped are silent too,
  /// but then there are many.
  void add_later_culprits(std::vector<Suspect>& found) const {
    if (!cascade_.is_timed()) return;
    NameSet culprits = known_;
    for (const Suspect& each : found) culprits.insert(each.host);
    const FailedPaths later = paths_of(select(cascade_.failures(), [&](const JobEvent& each) {
      return !touches(each, culprits) && cascade_.first_error_of(each.peer) == nullptr &&
             cascade_.is_within(each, evidence_.retry_time.at_most - evidence_.retry_time.at_least);
    }));
    std::vector<Suspect> more;
    for (const auto& [host, end] : later.ends()) {
      if (end.reporters.empty()) continue;
      if (end.reporters.size() < 3 || !evidence_.hosts.contains(host)) return;
      more.push_back(common_end(host, later));
      more.back().confidence = Confidence::Low;
      more.back().why = fmt::format("{} timed out on it soon after the first error, and it had no error of its own",
                                    name_or_count(end.reporters));
    }
    if (culprits.size() + more.size() <= kMaxCulprits) found.insert(found.end(), more.begin(), more.end());
  }

  /// One failed pair singles out neither end, unless one of them was never heard from again.
  std::vector<Suspect> silent_peers() const {
    const JobEvents& first = cascade_.first_failures().front();
    const FailedPaths paths = paths_of(first);
    const NameSet peers = peers_of(first);
    const NameSet heard = hosts_of(evidence_.events);
    // A failed NIC would have failed the reporter's other peers at once, and not one retry time later.
    const bool spread = peers.size() == 1 && hosts_of(select(cascade_.failures(), [&](const JobEvent& each) {
                                               return !peers.contains(each.peer) && cascade_.follows(each);
                                             })).size() >= 2;
    std::vector<Suspect> found;
    for (const std::string_view peer : peers) {
      const bool is_unheard = is_address(peer) ? evidence_.addresses_are_known : !heard.contains(peer);
      if (!silent_.contains(peer) && !(spread && is_unheard)) return {};
      const FailedPaths::End& end = *paths.end_of(peer);
      found.push_back({.host = std::string(peer),
                       .reason = SuspectReason::Silent,
                       .why = fmt::format("it is the peer in the first error of {}, and unlike {} it logged nothing",
                                          name_or_count(end.reporters), count_of(heard.size(), "other host")),
                       .what = "stopped answering",
                       .confidence = silent_.contains(peer) ? Confidence::Medium : Confidence::Low,
                       .causes = causes_at(end, end.far_devices.size() == 1).all()});
    }
    return found;
  }

  /// Two hosts failed on each other, and others on just one of them, on the same rail. Had those only followed the
  /// pair's exit, they would have failed on both.
  std::vector<Suspect> one_end_of_a_pair() const {
    const JobEvents& first = cascade_.first_failures().front();
    const NameSet pair = hosts_of(first);
    if (pair.size() != 2 || pair != peers_of(first) || cascade_.is_timed()) return {};
    const FailedPaths paths =
        paths_of(select(cascade_.failures(), [&](const JobEvent& each) { return touches(each, pair); }));
    const std::string_view host = paths.commonest_end();
    const FailedPaths::End& end = *paths.end_of(host);
    if (end.others() < 3 || end.others() < paths.count() || end.far_devices.size() > 1) return {};
    Suspect suspect = common_end(host, paths);
    suspect.confidence = Confidence::Low;
    return {suspect};
  }

  /// With NCCL_DEBUG unset the errors name no host of their own, but ranks may still be told apart.
  std::vector<Suspect> peer_of_many_ranks() const {
    constexpr std::size_t kRanksOfOneHost = 8;
    const JobEvents errors = select(evidence_.events, [](const JobEvent& each) { return each.primary; });
    const std::string_view peer = only_name(peers_of(errors));
    std::set<std::pair<std::uint32_t, std::optional<std::uint32_t>>> ranks;
    for (const JobEvent* each : errors) ranks.emplace(each->when.source, each->rank);
    if (!cascade_.failures().empty() || peer.empty() || ranks.size() <= kRanksOfOneHost) return {};
    return {{.host = std::string(peer),
             .reason = SuspectReason::CommonPeer,
             .why = fmt::format("it is the peer in the errors of {}", count_of(ranks.size(), "rank")),
             .what = "stopped answering",
             .confidence = Confidence::Medium,
             .causes = causes_at({}, true).all()}};
  }

  /// A spine carries every rail, and the few connections that it fails may share one by chance.
  std::vector<Suspect> one_rail() const {
    constexpr double kOdds = 50;
    if (evidence_.failure != FailureClass::RetryExceeded) return {};
    const JobEvents first = select(evidence_.events, [&](const JobEvent& each) {
      return each.primary && !each.host.empty() && !each.device.empty() &&
             cascade_.is_within(each, cascade_.first_wave()) && !(cascade_.is_timed() && cascade_.follows(each));
    });
    std::map<std::string_view, NameSet> reporters_on, ends_on;
    std::size_t nics = 0;
    for (const JobEvent* each : first) {
      nics += reporters_on[each->device].insert(each->host).second ? 1 : 0;
      ends_on[each->device].insert(
          {each->host, each->peer.empty() || is_address(each->peer) ? each->host : each->peer});
    }
    for (const auto& [device, hosts] : reporters_on) {
      const std::uint64_t guess = device.ends_with("_0") ? 1 : 4;
      const auto rails = static_cast<double>(evidence_.nics_per_host != 0 ? evidence_.nics_per_host : guess);
      const std::size_t pairs = std::min(hosts.size(), ends_on[device].size() / 2);
      if (hosts.size() * 10 < nics * 9 || std::pow(rails, static_cast<double>(pairs) - 1) < kOdds) continue;
      return {
          {.device = std::string(device),
           .reason = SuspectReason::Rail,
           .why = fmt::format("{} failed first on {}, and no host stands out", count_of(hosts.size(), "host"), device),
           .what = "stopped carrying traffic",
           .switch_name = fmt::format("a switch of the {} rail", device),
           .confidence = Confidence::Medium,
           .causes = CauseList("switch_fault fabric_loss").all()}};
    }
    return {};
  }

  const JobEvidence& evidence_;
  const Cascade& cascade_;
  const NameSet& known_;
  NameSet silent_;
};

}  // namespace

NameSet silent_hosts(const JobEvidence& evidence) {
  NameSet silent = evidence.hosts;
  for (const JobEvent* each : evidence.events) {
    if (!each->in_kernel_log) silent.erase(each->host);
  }
  const std::size_t heard = evidence.hosts.size() - silent.size();
  const bool are_few = silent.size() <= kFewHosts && heard >= std::max<std::size_t>(3, 10 * silent.size() - 10);
  return are_few ? silent : NameSet();
}

PathSuspects find_path_suspects(const JobEvidence& evidence, const Cascade& cascade, const NameSet& known) {
  return PathSearch(evidence, cascade, known).find();
}

}  // namespace rdmatop::diagnosis
