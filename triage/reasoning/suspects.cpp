#include <fmt/core.h>

#include <algorithm>

#include "catalog/verbs_codes.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/failed_paths.hpp"
#include "diagnosis/scores.hpp"
#include "triage/reasoning/job_context.hpp"
#include "triage/reasoning/verdict_parts.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

using namespace diagnosis;

/// What happens on more hosts than this at once is not caused by one of them.
constexpr std::size_t kFewHosts = 3;
constexpr Duration kClockSkew = 5s;
/// Our choice of weights. Only their order and their sums for one host matter.
constexpr int kDiedFirstWeight = 70, kPortEventWeight = 60, kCommonPeerWeight = 50, kPeerOfRanksWeight = 40,
              kOnlyReporterWeight = 30, kSilentWeight = 20, kRailWeight = 10;

std::string_view only_name(const NameSet& names) { return names.size() == 1 ? *names.begin() : std::string_view(); }

FailedPaths paths_of(const LogEvents& errors) {
  std::vector<FailedPath> paths;
  paths.reserve(errors.size());
  for (const LogEvent& each : errors)
    paths.push_back({each.host, each.facts().device, each.peer.host, each.peer.device});
  return FailedPaths(paths);
}

class SuspectSearch {
 public:
  SuspectSearch(const Incident& incident, const std::optional<Onset>& onset)
      : incident_(incident),
        first_(incident.first()),
        onset_(onset.value_or(Onset{})),
        reporters_(hosts_of(incident.primary())),
        peers_(peers_of(incident.primary())),
        paths_(paths_of(incident.primary())) {}

  Scores scores() const {
    Scores all = common_peer();
    for (const Scores& more : {port_event(all), died_first(all), silent_host(), only_reporter()}) {
      all.insert(all.end(), more.begin(), more.end());
    }
    if (all.empty()) all = common_port();
    if (all.empty() && incident_.failure() == FailureClass::NotRdma && first_.facts().role != Role::ProcessError) {
      all = common_ends(paths_of(incident_.log_events({Role::PeerGone, Role::SocketError})), false);
    }
    return all.empty() ? one_rail() : all;
  }

 private:
  bool blames_peer() const {
    const Role role = first_.facts().role;
    return info_of(incident_.failure()).involves_peer || role == Role::SocketError || role == Role::PeerGone;
  }

  /// The hosts that fail first exit, and then their own peers time out on them.
  LogEvents first_wave() const {
    LogEvents wave;
    if (!first_.at) return wave;
    const WallTime end = *first_.at + std::max<Duration>(2s, onset_.at_least * 3 / 4);
    std::copy_if(incident_.primary().begin(), incident_.primary().end(), std::back_inserter(wave),
                 [&](const LogEvent& each) { return each.at && *each.at <= end; });
    return wave;
  }

  Scores common_ends(const FailedPaths& paths, bool is_first_wave) const {
    Scores found;
    for (const std::string_view host : paths.common_ends()) {
      const FailedPaths::End& end = *paths.end_of(host);
      // In one host's log, every path ends at that host.
      const bool others_were_heard = incident_.host_map().hosts().size() > 2;
      if (end.reporters.size() < 2 && (is_first_wave || !others_were_heard)) continue;
      std::string why =
          fmt::format("it is one end of {} of the {} pairs of hosts that failed{}", format_count(end.others()),
                      format_count(paths.count()), is_first_wave ? " first" : "");
      if (!end.reporters.empty())
        why += fmt::format(", and the peer in the errors of {}", name_or_count(end.reporters));
      const bool by_rail = end.devices.empty() && end.reporters.size() >= 2 && end.far_devices.size() == 1;
      found.push_back(score(host, only_name(by_rail ? end.far_devices : end.devices), SuspectReason::CommonPeer, why,
                            kCommonPeerWeight));
      found.back().device_is_guessed = by_rail;
    }
    return found;
  }

  Scores common_peer() const {
    if (!blames_peer()) return {};
    Scores found = common_ends(paths_, false);
    if (found.empty()) found = common_ends(paths_of(first_wave()), true);
    if (!found.empty() || !reporters_.empty() || peers_.size() != 1) return found;
    // With NCCL_DEBUG unset the lines name no host, but ranks may still be told apart.
    std::set<std::pair<std::uint32_t, std::optional<std::uint32_t>>> sources;
    for (const LogEvent& each : incident_.primary()) sources.emplace(each.group->place.file, each.facts().rank);
    constexpr std::size_t kRanksOfOneHost = 8;
    if (sources.size() <= kRanksOfOneHost) return {};
    return {score(only_name(peers_), "", SuspectReason::CommonPeer,
                  fmt::format("it is the peer in the errors of {}", count_of(sources.size(), "rank")),
                  kPeerOfRanksWeight)};
  }

  bool is_implicated(const Scores& common, std::string_view host) const {
    return is_scored(common, host) || (paths_.count() <= kFewHosts && paths_.end_of(host) != nullptr);
  }

  /// False only where every peer has a name, and this host is neither a peer nor a reporter.
  bool may_be_involved(std::string_view host) const {
    return peers_.empty() || peers_.contains(host) || reporters_.contains(host) ||
           std::any_of(peers_.begin(), peers_.end(), is_address);
  }

  /// Whether `cause` came early enough to explain the first error, and not so early that the job outlived it.
  bool fits_in_time(const LogEvent& cause, Duration reach) const {
    if (!cause.at || !first_.at) return order_of(cause, first_) != Order::After;
    return *cause.at <= *first_.at + kClockSkew && *cause.at >= *first_.at - onset_.at_most - reach;
  }

  std::string lead_of(const LogEvent& cause) const {
    if (cause.group == first_.group) return "";
    if (cause.at && first_.at && *first_.at - *cause.at >= 1s) {
      return fmt::format(" {} before the first error", format_duration(*first_.at - *cause.at));
    }
    return order_of(cause, first_) == Order::Before ? " before the first error" : "";
  }

  /// One score for each host of `causes`, unless those are too many. A host that is the common peer always counts.
  Scores score_causes(const LogEvents& causes, const Scores& common, SuspectReason reason, int weight) const {
    const bool few = hosts_of(causes).size() <= kFewHosts;
    Scores found;
    for (const LogEvent& each : causes) {
      if (is_scored(found, each.host) || !(few || is_scored(common, each.host))) continue;
      const bool rival = !common.empty() && !is_scored(common, each.host);
      found.push_back(score(each.host, each.facts().device, reason,
                            fmt::format("it had \"{}\"{} ({})", title_with_codes(each.facts()), lead_of(each),
                                        cited(incident_.cite(each))),
                            rival ? weight / 3 : weight));
      found.back().suspect.cause = incident_.cite(each);
    }
    return found;
  }

  Scores port_event(const Scores& common) const {
    if (incident_.failure() == FailureClass::NotRdma) return {};
    const bool events_are_primary = incident_.failure() == FailureClass::AsyncEvent;
    LogEvents events = incident_.log_events({Role::Async, Role::Kernel});
    const auto effect_of = [](const LogEvent& each) {
      const EventInfo* event = find_event(each.facts().event.value_or(-1));
      return event != nullptr ? event->effect : EventEffect::None;
    };
    std::erase_if(events, [&](const LogEvent& each) {
      const EventEffect effect = effect_of(each);
      if (each.host.empty() || (!breaks_port(effect) && effect != EventEffect::Addressing)) return true;
      if (events_are_primary) return false;
      // Where hosts' output is merged with no times, its order says little.
      const bool excused = is_implicated(common, each.host) && !(each.at && first_.at);
      return !may_be_involved(each.host) || !(excused || fits_in_time(each, 2min));
    });
    // The worst first, and a process's line before the kernel's, since it names the RDMA device.
    std::stable_sort(events.begin(), events.end(), [&](const LogEvent& a, const LogEvent& b) {
      const auto rank = [&](const LogEvent& each) {
        return std::tuple(effect_of(each) == EventEffect::Adapter, breaks_port(effect_of(each)),
                          !each.facts().device.empty());
      };
      return rank(a) > rank(b);
    });
    if (!events.empty() && breaks_port(effect_of(events.front()))) {
      std::erase_if(events, [&](const LogEvent& each) { return !breaks_port(effect_of(each)); });
    }
    return score_causes(events, common, SuspectReason::PortEvent, kPortEventWeight);
  }

  Scores died_first(const Scores& common) const {
    const Role role = first_.facts().role;
    if (!blames_peer() && role != Role::Watchdog && role != Role::FollowOn) return {};
    std::map<std::string_view, const LogEvent*> first_error_of;
    const LogEvents symptoms = incident_.log_events({Role::Completion, Role::Flush, Role::Watchdog, Role::Async});
    for (const LogEvent& each : symptoms) {
      const LogEvent*& known = first_error_of[each.host];
      if (known == nullptr || order_of(each, *known) == Order::Before) known = &each;
    }
    LogEvents deaths = incident_.log_events({Role::ProcessError, Role::Killed});
    for (const LogEvent& each : incident_.log_events({Role::Exception})) {
      // Programs print tracebacks and carry on, so one counts only against the common peer.
      if (is_scored(common, each.host) && fits_in_time(each, 2min)) deaths.push_back(each);
    }
    std::erase_if(deaths, [&](const LogEvent& each) {
      const auto own_error = first_error_of.find(each.host);
      const bool was_a_victim =
          own_error != first_error_of.end() && order_of(*own_error->second, each) == Order::Before;
      if (each.host.empty() || was_a_victim) return true;
      // A launcher reports a death late, so time does not clear a host that the errors point to.
      return !is_implicated(common, each.host) &&
             !(may_be_involved(each.host) && fits_in_time(each, kLongestWatchdogWait));
    });
    return score_causes(deaths, common, SuspectReason::DiedFirst, kDiedFirstWeight);
  }

  /// A host that logged at the start, but nothing about a failure that all the others logged.
  Scores silent_host() const {
    if (!blames_peer() && first_.facts().role != Role::Watchdog) return {};
    NameSet silent = incident_.host_map().hosts();
    const std::size_t all = silent.size();
    for (const Role role : kErrorRoles) {
      for (const Group& group : incident_.logs().groups(role)) {
        silent.erase(incident_.host_map().author_of(group));
      }
    }
    if (silent.size() > kFewHosts || all - silent.size() < std::max<std::size_t>(3, 10 * (silent.size() - 1)))
      return {};
    Scores found;
    for (const std::string_view host : silent) {
      if (!peers_.empty() && !peers_.contains(host)) continue;
      found.push_back(score(host, "", SuspectReason::Silent,
                            fmt::format("it logged no error while {} did", count_of(all - silent.size(), "other host")),
                            kSilentWeight));
    }
    return found;
  }

  Scores only_reporter() const {
    const Facts& facts = first_.facts();
    const bool is_local = facts.failure == FailureClass::NotRdma
                              ? facts.role == Role::ProcessError || facts.role == Role::Killed
                              : !blames_peer() && facts.failure != FailureClass::AsyncEvent;
    const std::size_t all = incident_.host_map().hosts().size();
    const bool stand_out = reporters_.size() == 1 || (reporters_.size() <= kFewHosts && reporters_.size() * 4 <= all);
    if (!is_local || !stand_out) return {};
    Scores found;
    for (const std::string_view host : reporters_) {
      NameSet devices;
      for (const LogEvent& each : incident_.primary()) {
        if (each.host == host && !each.facts().device.empty()) devices.insert(each.facts().device);
      }
      found.push_back(score(host, only_name(devices), SuspectReason::OnlyReporter,
                            all > reporters_.size()
                                ? fmt::format("the error is local to it, and {} of the {} in the logs had none",
                                              format_count(all - reporters_.size()), count_of(all, "host"))
                                : "the error is local to it, and no other host reports it",
                            kOnlyReporterWeight));
    }
    return found;
  }

  /// UCX names the peer by its LID or GID alone, on a line of its own.
  Scores common_port() const {
    const LogEvents named = incident_.log_events({Role::RemotePort});
    const auto address_in = [](const LogEvent& each) {
      const auto lid = parse_unsigned(each.facts().value);
      return lid ? lid_address(*lid) : canonical_address(each.facts().remote_gid);
    };
    if (!blames_peer() || hosts_of(named).size() < 2) return {};
    const std::string address = address_in(named.front());
    const auto is_another = [&](const LogEvent& each) { return address_in(each) != address; };
    if (address == lid_address(0) || std::any_of(named.begin(), named.end(), is_another)) return {};
    const AddressOwner* known = incident_.host_map().book().find(address);
    const AddressOwner owner = known != nullptr ? *known : AddressOwner{is_address(address) ? address : ""};
    Score found = score(owner.host, owner.device, SuspectReason::CommonPeer,
                        fmt::format("{} is the peer in the errors of {}", address, name_or_count(hosts_of(named))),
                        kCommonPeerWeight);
    found.suspect.lid = parse_unsigned(named.front().facts().value);
    return {found};
  }

  Scores one_rail() const {
    const bool by_events = incident_.failure() == FailureClass::AsyncEvent;
    if (!by_events && incident_.failure() != FailureClass::RetryExceeded) return {};
    std::map<std::string_view, NameSet> hosts_of_device;
    std::size_t nics = 0;
    for (const LogEvent& each : incident_.primary()) {
      if (!each.host.empty() && !each.facts().device.empty())
        nics += hosts_of_device[each.facts().device].insert(each.host).second;
    }
    for (const auto& [device, hosts] : hosts_of_device) {
      // On hosts with one NIC, every error is on "one rail".
      const std::uint64_t per_host = nics_per_host(incident_.logs());
      const bool has_other_rails = per_host > 1 || (per_host == 0 && !device.ends_with("_0"));
      if (has_other_rails && hosts.size() > kFewHosts && hosts.size() * 10 >= nics * 9) {
        return {score("", device, SuspectReason::Rail,
                      fmt::format("{} failed on {} and no host stands out: look at that rail's switches",
                                  count_of(hosts.size(), "host"), device),
                      kRailWeight)};
      }
    }
    return {};
  }

  const Incident& incident_;
  const LogEvent& first_;
  Onset onset_;
  NameSet reporters_, peers_;
  FailedPaths paths_;
};

}  // namespace

std::vector<Suspect> find_suspects(const Incident& incident, const std::optional<Onset>& onset) {
  if (incident.primary().empty()) return {};
  return rank_suspects(SuspectSearch(incident, onset).scores());
}

}  // namespace rdmatop::triage
