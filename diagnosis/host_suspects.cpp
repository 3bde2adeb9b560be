#include "diagnosis/host_suspects.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/address_book.hpp"
#include "core/gid.hpp"
#include "core/units.hpp"

namespace rdmatop::diagnosis {
namespace {

/// Whether a host's own trouble has to do with the errors.
enum class Involvement { None, Possible, Sure };

/// The primary errors that do not follow from others, by the hosts at their ends.
class ErrorEnds {
 public:
  ErrorEnds(const JobEvidence& evidence, const Cascade& cascade) {
    const FailedPaths first = paths_of(cascade.first_failures().back());
    for (const JobEvent* each : evidence.events) {
      if (!each->primary || is_port_event(each->kind) || cascade.follows(*each)) continue;
      // With no NIC to compare, only a failure that came first ties a host's own event to the errors.
      if (each->device.empty() && first.end_of(each->host) == nullptr && first.count() > 0 && !each->peer.empty()) {
        failed_later_.insert(each->host);
        continue;
      }
      at_[each->host].own.insert(each->device);
      if (each->peer.empty() || is_address(each->peer)) {
        toward_unnamed_.insert(each->device);
      } else if (each->peer != each->host) {
        (each->peer_device.empty() ? at_[each->peer].far : at_[each->peer].own)
            .insert(each->peer_device.empty() ? each->device : each->peer_device);
        at_[each->peer].reporters.insert(each->host);
      }
    }
  }

  Involvement of_nic(std::string_view host, std::string_view device) const {
    // NCCL adds a suffix to some names in its events.
    const auto is_it = [&](std::string_view name) {
      return device.empty() || name.empty() || name == device || device.starts_with(std::string(name) + '_');
    };
    if (const auto end = at_.find(host); end != at_.end()) {
      const auto& [own, far, reporters] = end->second;
      if (std::ranges::any_of(own, is_it) || std::ranges::any_of(far, is_it)) return Involvement::Sure;
      // A connection need not stay on one rail.
      if (own.empty()) return Involvement::Possible;
    }
    if (failed_later_.contains(host)) return Involvement::None;
    return at_.empty() || std::ranges::any_of(toward_unnamed_, is_it) ? Involvement::Possible : Involvement::None;
  }

  std::size_t reporters_of(std::string_view host) const {
    const auto end = at_.find(host);
    return end == at_.end() ? 0 : end->second.reporters.size();
  }

 private:
  struct End {
    NameSet own, far;  ///< Its own NICs in those errors; where those are unknown, the reporters' NICs.
    NameSet reporters;
  };

  std::map<std::string_view, End> at_;
  NameSet toward_unnamed_, failed_later_;
};

bool is_among(const std::vector<Suspect>& suspects, std::string_view host) {
  return std::ranges::count(suspects, host, &Suspect::host) > 0;
}

/// A suspect for `event`, which says how long before the first error it came.
Suspect suspect_for(const JobEvent& event, SuspectReason reason, const JobEvidence& evidence) {
  const Moment& first = evidence.first->when;
  std::string lead;
  if (const auto ahead = time_between(event.when, first); ahead >= 1s) {
    lead = fmt::format(" {} before the first error", format_duration(*ahead));
  } else if (&event != evidence.first && order_of(event.when, first) == Order::Before) {
    lead = " before the first error";
  }
  return {.host = std::string(event.host),
          .reason = reason,
          .why = fmt::format("it had \"{}\"{} ({})", event.title, lead, cited(evidence.cite(event))),
          .cause = evidence.cite(event),
          .confidence = Confidence::Medium};
}

std::optional<Suspect> shared_switch(const JobEvents& events, const JobEvidence& evidence) {
  const JobEvents downs = of_kind(events, EventKind::LinkDown);
  if (downs.empty()) return {};
  const JobEvent& first = first_of(downs);
  const JobEvents together = select(
      downs, [&](const JobEvent& each) { return time_between(first.when, each.when).value_or(0s) <= 2 * kClockSkew; });
  const std::vector<std::string> hosts = sorted_names(hosts_of(together));
  if (hosts.size() < kFewHosts || hosts.size() * 2 <= hosts_of(events).size()) return {};
  NameSet devices;
  for (const JobEvent* each : together) devices.insert(each->device);
  devices.erase("");
  const std::string on = devices.size() == 1 ? fmt::format(" on {}", only_name(devices)) : "";
  return Suspect{.device = std::string(only_name(devices)),
                 .reason = SuspectReason::Rail,
                 .why = fmt::format("{} lost their links{} together ({})", count_of(hosts.size(), "host"), on,
                                    cited(evidence.cite(first))),
                 .cause = evidence.cite(first),
                 .what = "went down",
                 .switch_name = fmt::format("the switch that {} to {} share{}", hosts.front(), hosts.back(), on),
                 .on_switch = hosts,
                 .confidence = first.when.at ? Confidence::High : Confidence::Medium,
                 .causes = CauseList("switch_fault").all()};
}

Suspect port_suspect(const JobEvent& event, bool is_sure, const JobEvidence& evidence) {
  Suspect suspect = suspect_for(event, SuspectReason::PortEvent, evidence);
  suspect.device = event.device;
  if (event.kind == EventKind::AddressChange) {
    suspect.what = "had its addresses changed";
    suspect.causes = CauseList("address_changed").all();
    return suspect;
  }
  const bool is_link = event.kind == EventKind::LinkDown;
  suspect.what = is_link ? "lost its link" : "had an adapter failure";
  suspect.causes = (is_link ? CauseList("link_fault") : CauseList("adapter_failure")).all();
  // A line of the kernel names no RDMA device, so without a time it may be about any port on any day.
  const bool is_placed = time_between(event.when, evidence.first->when) ||
                         (!event.device.empty() && order_of(event.when, evidence.first->when) != Order::After);
  if (is_sure && is_placed && is_verbs_error(evidence.first->kind)) suspect.confidence = Confidence::High;
  return suspect;
}

/// Whether `death` can be what the first error followed from.
bool explains_the_error(const JobEvent& death, std::size_t reporters, const NameSet& exited, const JobEvent& first) {
  using enum EventKind;
  const bool came_first = order_of(death.when, first.when) == Order::Before;
  if (death.kind == Exit) return came_first && (reporters > 0 || first.kind == Watchdog);
  if (death.kind == Exception) {
    // Programs print tracebacks and carry on. PyTorch adds the rank only to one that ends the process.
    const bool ended = death.rank || exited.contains(death.host);
    return order_of(death.when, first.when) != Order::After &&
           (reporters >= 2 || (ended && (reporters > 0 || (came_first && first.kind == Watchdog))));
  }
  // A launcher reports a death late, and so does a process whose output is buffered.
  if (reporters > 0)
    return death.kind != ProcessError || time_between(first.when, death.when).value_or(0s) <= kClockSkew;
  return order_of(death.when, first.when) != Order::After &&
         time_between(death.when, first.when).value_or(0s) <= kLongestWatchdogWait;
}

Suspect failed_node(const JobEvent& notice, const JobEvidence& evidence, const Cascade& cascade) {
  // Slurm gives a host up after 5 min by default, and some sites allow it three times that.
  constexpr Duration kLongestWaitForANode = 20min;
  Suspect suspect{.host = std::string(notice.host),
                  .reason = SuspectReason::NodeFailure,
                  .why = fmt::format("its launcher lost contact with it ({})", cited(evidence.cite(notice))),
                  .cause = evidence.cite(notice),
                  .what = "went down",
                  .confidence = Confidence::High,
                  .causes = CauseList("host_down").all()};
  if (ErrorEnds(evidence, cascade).reporters_of(notice.host) > 0) return suspect;
  const Duration delay = time_between(evidence.first->when, notice.when).value_or(0s);
  if (is_verbs_error(evidence.first->kind) && delay > kLongestWaitForANode && !differs_by_a_zone(delay)) {
    suspect.why += fmt::format(", but only {} after the first error", format_duration(delay));
    suspect.confidence = Confidence::Low;
  } else if (notice.only_a_daemon) {
    suspect.what = "lost its MPI daemon";
    suspect.confidence = Confidence::Medium;
    suspect.causes = CauseList("host_down process_died").all();
  }
  return suspect;
}

}  // namespace

std::vector<Suspect> port_suspects(const JobEvidence& evidence, const Cascade& cascade) {
  using enum EventKind;
  if (evidence.failure == FailureClass::NotRdma) return {};
  const ErrorEnds ends(evidence, cascade);
  const auto involvement = [&](const JobEvent& each) { return ends.of_nic(each.host, each.device); };
  const FailedPaths first = paths_of(cascade.first_failures().back());
  const NameSet recovered = hosts_of(of_kind(evidence.events, LinkUp));
  const bool is_local = is_creation(evidence.failure) || evidence.failure == FailureClass::LocalProtection ||
                        evidence.failure == FailureClass::NoRdmaDevice;
  const NameSet reporters = hosts_of(select(evidence.events, [](const JobEvent& each) { return each.primary; }));
  const auto is_involved = [&](const JobEvent& each) {
    // No link causes a local error, and nor does another host's adapter.
    const bool is_elsewhere = !reporters.empty() && !reporters.contains(each.host);
    if (is_local && each.in_kernel_log && (each.kind == LinkDown || is_elsewhere)) return false;
    const bool came_later = !each.primary && !time_between(each.when, evidence.first->when) &&
                            order_of(each.when, evidence.first->when) == Order::After;
    // Most links that come back have failed nothing.
    const bool came_back = !each.primary && each.kind == LinkDown && recovered.contains(each.host);
    const FailedPaths::End* end = first.end_of(each.host);
    const bool failed_first =
        end != nullptr && (cascade.is_timed() || !end->reporters.empty() || first.count() <= kFewHosts);
    if (came_back && first.count() > 0 && !failed_first) return false;
    return !each.host.empty() &&
           involvement(each) >= (came_later || came_back ? Involvement::Sure : Involvement::Possible);
  };
  const JobEvents all = of_kind(evidence.events, AdapterFailure, LinkDown);
  JobEvents events = select(all, is_involved);
  if (const auto shared = events.empty() ? std::nullopt : shared_switch(all, evidence)) {
    // The hosts of another switch may have lost their links beside the one that failed the job.
    const auto is_on_it = [&](const JobEvent* each) { return std::ranges::count(shared->on_switch, each->host) > 0; };
    if (std::ranges::any_of(events, is_on_it)) return {*shared};
  }
  if (events.empty()) events = select(of_kind(evidence.events, AddressChange), is_involved);
  const JobEvents sure = select(events, [&](const JobEvent& each) { return involvement(each) == Involvement::Sure; });
  if (!sure.empty()) events = sure;
  if (hosts_of(events).size() > kFewHosts) return {};

  // The worst first, and a process's line before the kernel's, since it names the RDMA device.
  std::ranges::stable_sort(
      events, {}, [](const JobEvent* each) { return std::pair(each->kind != AdapterFailure, each->device.empty()); });
  std::vector<Suspect> found;
  for (const JobEvent* each : events) {
    // The kernel's line may be about any port, unless a peer timed out on that host.
    const bool is_sure = !sure.empty() && (!each->device.empty() || ends.reporters_of(each->host) > 0);
    if (!is_among(found, each->host)) found.push_back(port_suspect(*each, is_sure, evidence));
  }
  // Two ports of a switch may share a transceiver.
  if (found.size() == 2 && found[0].device == found[1].device && of_kind(events, LinkDown).size() == events.size()) {
    for (Suspect& each : found) {
      each.confidence = Confidence::Medium;
      each.causes = CauseList("link_fault switch_fault").all();
    }
  }
  return found;
}

std::vector<Suspect> dead_hosts(const JobEvidence& evidence, const Cascade& cascade) {
  using enum EventKind;
  std::vector<Suspect> found;
  for (const JobEvent* each : of_kind(evidence.events, NodeFailure)) {
    if (each->host.empty() || is_among(found, each->host)) continue;
    found.push_back(failed_node(*each, evidence, cascade));
  }
  // That many hosts more likely lost their power or the management network.
  if (found.size() > kFewHosts) return {};
  const JobEvent& first = *evidence.first;
  if (!found.empty() ||
      !is_any(first.kind, Timeout, RemoteError, Flush, ConnectFailed, PeerClosed, Watchdog, FollowOn)) {
    return found;
  }

  const ErrorEnds ends(evidence, cascade);
  const NameSet exited = hosts_of(of_kind(evidence.events, Exit));
  // The kinds that say most about the death come first.
  for (const JobEvents& kinds : {of_kind(evidence.events, ProcessError, Crash), of_kind(evidence.events, Killed),
                                 of_kind(evidence.events, Exception), of_kind(evidence.events, Exit)}) {
    JobEvents deaths = select(kinds, [&](const JobEvent& each) {
      const JobEvent* own_error = cascade.first_error_of(each.host);
      const bool was_a_victim = own_error != nullptr && order_of(own_error->when, each.when) == Order::Before;
      return !each.host.empty() && !was_a_victim &&
             explains_the_error(each, ends.reporters_of(each.host), exited, first);
    });
    const JobEvents reported = select(deaths, [&](const JobEvent& each) { return ends.reporters_of(each.host) > 0; });
    if (!reported.empty()) deaths = reported;
    if (hosts_of(deaths).size() > kFewHosts) continue;
    for (const JobEvent* each : deaths) {
      if (is_among(found, each->host)) continue;
      Suspect& suspect = found.emplace_back(suspect_for(*each, SuspectReason::DiedFirst, evidence));
      suspect.what = fmt::format("failed first, with \"{}\"", each->title);
      suspect.rank = each->rank;
      suspect.causes = CauseList("process_died").all();
      const bool came_first = order_of(each->when, first.when) == Order::Before;
      const bool may_be_the_peer =
          first.peer.empty() || (came_first && is_address(first.peer) && !evidence.addresses_are_known);
      if (!reported.empty() && came_first) suspect.confidence = Confidence::High;
      if (reported.empty() && !may_be_the_peer) suspect.confidence = Confidence::Low;
    }
    if (!found.empty()) break;
  }
  return found;
}

std::vector<Suspect> gid_suspects(const JobEvidence& evidence) {
  std::vector<Suspect> found;
  NameSet hosts;
  for (const JobEvent* each : evidence.events) {
    const auto local = Gid::parse(each->local_gid), remote = Gid::parse(each->remote_gid);
    if (!each->primary || !local || !remote) continue;
    // A completion's line may be cut short in the middle of a GID.
    const bool is_empty = local->is_empty() && each->kind == EventKind::FailedCall;
    const bool is_unroutable = local->is_link_local() && remote->is_ipv4();
    const bool peer_is_unroutable = remote->is_link_local() && local->is_ipv4() && !is_address(each->peer);
    const std::string_view host = is_empty || is_unroutable ? each->host : peer_is_unroutable ? each->peer : "";
    if (host.empty() || !hosts.insert(host).second) continue;
    if (hosts.size() > kFewHosts) return {};
    found.push_back(
        {.host = std::string(host),
         .device = std::string(host == each->host ? each->device : each->peer_device),
         .reason = SuspectReason::BadGid,
         .why = fmt::format("its GID is {} ({})", is_empty ? "empty" : "link-local while its peer's is an IPv4 address",
                            cited(evidence.cite(*each))),
         .cause = evidence.cite(*each),
         .what = is_empty ? "uses an empty GID" : "uses a link-local GID",
         .confidence = Confidence::Medium,
         .causes = CauseList("wrong_gid no_ip_address").all()});
  }
  return found;
}

std::vector<Suspect> only_reporters(const JobEvidence& evidence) {
  const JobEvents errors = select(evidence.events, [](const JobEvent& each) { return each.primary; });
  NameSet reporters = hosts_of(errors);
  const std::size_t all = evidence.hosts.size();
  if (reporters.size() > 1 && (reporters.size() > kFewHosts || reporters.size() * 4 > all)) return {};
  // A rank is a place too, where nothing gives its host.
  const std::optional<std::uint32_t> rank = evidence.first->rank;
  const auto is_of_another_rank = [&](const JobEvent* each) { return each->rank && each->rank != rank; };
  if (reporters.empty() && rank && std::ranges::none_of(errors, is_of_another_rank)) reporters.insert("");
  std::vector<Suspect> found;
  for (const std::string_view host : reporters) {
    const JobEvents own = select(errors, [&](const JobEvent& each) { return each.host == host; });
    NameSet devices;
    for (const JobEvent* each : own) devices.insert(each->device);
    devices.erase("");
    found.push_back({.host = std::string(host),
                     .device = std::string(only_name(devices)),
                     .reason = SuspectReason::OnlyReporter,
                     .why = all > reporters.size() && !host.empty()
                                ? fmt::format("the error is local to it, and {} of the {} in the logs had none",
                                              format_count(all - reporters.size()), count_of(all, "host"))
                                : "the error is local to it, and no other host reports it",
                     .cause = evidence.cite(first_of(own)),
                     .rank = first_of(own).rank,
                     .confidence = Confidence::Medium,
                     .causes = evidence.causes.all()});
  }
  return found;
}

}  // namespace rdmatop::diagnosis
