#include "diagnosis/job_diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "catalog/symptoms.hpp"
#include "core/address_book.hpp"
#include "core/units.hpp"
#include "diagnosis/host_suspects.hpp"
#include "diagnosis/path_suspects.hpp"

namespace rdmatop::diagnosis {
namespace {

void append_new_hosts(std::vector<Suspect>& suspects, const std::vector<Suspect>& more) {
  const std::size_t known = suspects.size();
  for (const Suspect& each : more) {
    const auto is_it = [&](const Suspect& other) { return !each.host.empty() && other.host == each.host; };
    if (std::ranges::none_of(std::span(suspects).first(known), is_it)) suspects.push_back(each);
  }
}

bool has_a_peer_at_fault(const JobEvidence& evidence) {
  using enum FailureClass;
  // NCCL lowers a NIC's MTU to that of any peer, so a third host can cause these between two others.
  if (evidence.failure == RemoteInvalidRequest || evidence.failure == LocalLength) return false;
  return info_of(evidence.failure).involves_peer ||
         is_any(evidence.first->kind, EventKind::ConnectFailed, EventKind::PeerClosed);
}

bool is_local_failure(const JobEvidence& evidence) {
  using enum EventKind;
  if (evidence.failure == FailureClass::NotRdma) return is_any(evidence.first->kind, ProcessError, Crash, Killed);
  return !info_of(evidence.failure).involves_peer && evidence.failure != FailureClass::AsyncEvent &&
         evidence.failure != FailureClass::Unrecognized;
}

/// A host that only timed out on the same peer as others did is not at fault for an event on one of its ports.
void drop_reporters(const Cascade& cascade, std::vector<Suspect>& suspects) {
  const FailedPaths paths = paths_of(select(
      cascade.first_failures().front(), [&](const JobEvent& each) { return cascade.is_within(each, 2 * kClockSkew); }));
  const FailedPaths::End* common = paths.end_of(paths.commonest_end());
  std::erase_if(suspects, [&](const Suspect& each) {
    const FailedPaths::End* end = paths.end_of(each.host);
    if (each.reason != SuspectReason::PortEvent || end == nullptr || end->others() != 1) return false;
    const bool is_on_that_nic = !each.device.empty() && end->devices.contains(each.device);
    return common->reporters.contains(each.host) && common->reporters.size() >= (is_on_that_nic ? 4U : 3U);
  });
}

/// Adds what the failed connections say to the suspects that have evidence of their own.
void add_path_suspects(const JobEvidence& evidence, const Cascade& cascade, std::vector<Suspect>& suspects) {
  const FailedPaths paths = paths_of(cascade.first_failures().back());
  NameSet known;
  for (const Suspect& each : suspects) {
    if (each.confidence > Confidence::Low) known.insert(each.host);
  }
  // An address that the errors share is taken for that of a suspect which they do not name.
  const auto is_unreported = [&](std::string_view host) {
    return paths.end_of(host) == nullptr || paths.end_of(host)->reporters.empty();
  };
  if (is_address(paths.commonest_end()) && std::ranges::any_of(known, is_unreported)) {
    known.insert(paths.commonest_end());
  }
  PathSuspects found = find_path_suspects(evidence, cascade, known);
  for (Suspect& each : suspects) {
    const FailedPaths::End* end = paths.end_of(each.host);
    if (end != nullptr && !end->reporters.empty()) {
      each.why += fmt::format("; it is the peer in the first errors of {}", name_or_count(end->reporters));
    }
    if (paths.count() > 0 && !found.explain_all && (end == nullptr || end->others() < 2) &&
        each.reason != SuspectReason::NodeFailure) {
      each.confidence = std::min(each.confidence, Confidence::Medium);
    }
  }
  if (!found.suspects.empty())
    std::erase_if(suspects, [](const Suspect& s) { return s.confidence == Confidence::Low; });
  append_new_hosts(suspects, found.suspects);
}

std::vector<Suspect> hang_suspects(const HangDiagnosis& hang) {
  std::vector<Suspect> suspects;
  for (const HungRank& each : hang.ranks) {
    const auto causes = [&]() -> CauseList {
      switch (each.reason) {
        case HangReason::NeverEntered: return "rank_hung";
        case HangReason::GpuStopped: return "gpu_stopped";
        case HangReason::OtherCollective: return "ranks_disagree";
        case HangReason::Unresponsive:
        case HangReason::NoReport: break;
      }
      return "rank_hung process_died host_down";
    };
    const bool is_silent = each.reason == HangReason::NoReport || each.reason == HangReason::Unresponsive;
    suspects.push_back(
        {.host = each.host,
         .reason = is_silent ? SuspectReason::Silent : SuspectReason::RankBehind,
         .why = each.why,
         .cause = each.source,
         .what = each.pid ? fmt::format("has {}, which {}", rank_or_process(each), each.what) : each.what,
         .rank = each.pid ? std::nullopt : std::optional(each.rank),
         .confidence = each.confidence,
         .causes = causes().all()});
  }
  return suspects;
}

/// NCCL's RAS names a process that stops answering. Once a watchdog has fired, that may be any of those that exit.
std::vector<Suspect> declared_dead(const JobEvidence& evidence) {
  const JobEvent& first = *evidence.first;
  if (first.kind != EventKind::Watchdog || first.peer.empty()) return {};
  const JobEvents together = select(of_kind(evidence.events, EventKind::Watchdog), [&](const JobEvent& each) {
    return time_between(first.when, each.when).value_or(0s) <= kClockSkew;
  });
  if (peers_of(together).size() > kFewHosts) return {};
  return {{.host = std::string(first.peer),
           .reason = SuspectReason::Silent,
           .why = fmt::format("NCCL's RAS declared a process there dead before any timeout ({})",
                              cited(evidence.cite(first))),
           .what = "stopped answering",
           .confidence = Confidence::Medium,
           .causes = CauseList("process_died host_down").all()}};
}

std::vector<Suspect> silent_in_a_hang(const JobEvidence& evidence) {
  const NameSet silent = silent_hosts(evidence);
  std::vector<Suspect> found;
  for (const std::string_view host : silent) {
    found.push_back({.host = std::string(host),
                     .reason = SuspectReason::Silent,
                     .why = fmt::format("it logged no error while {} did",
                                        count_of(evidence.hosts.size() - silent.size(), "other host")),
                     .what = "went silent",
                     .causes = CauseList("rank_hung host_down").all()});
  }
  return found;
}

std::vector<Suspect> find_suspects(const JobEvidence& evidence, const HangDiagnosis& hang, const Cascade& cascade) {
  std::vector<Suspect> suspects = port_suspects(evidence, cascade);
  if (std::vector<Suspect> with_gids = gid_suspects(evidence); !with_gids.empty()) {
    // A wrong GID explains no lost link.
    std::erase_if(suspects, [](const Suspect& each) { return each.confidence != Confidence::High; });
    append_new_hosts(suspects, with_gids);
    return suspects;
  }
  if (!suspects.empty() && suspects.front().reason == SuspectReason::Rail) return suspects;
  drop_reporters(cascade, suspects);
  std::vector<Suspect> dead = dead_hosts(evidence, cascade);
  const bool lost_a_link_elsewhere = !suspects.empty() && suspects.front().confidence == Confidence::High &&
                                     std::ranges::count(dead, suspects.front().host, &Suspect::host) == 0;
  // A host that goes down takes its links with it. Otherwise the link came first.
  if (!dead.empty() && dead.front().reason == SuspectReason::NodeFailure && dead.front().confidence > Confidence::Low &&
      !lost_a_link_elsewhere)
    std::swap(suspects, dead);
  if (!suspects.empty()) std::erase_if(dead, [](const Suspect& each) { return each.confidence == Confidence::Low; });
  append_new_hosts(suspects, dead);

  if (has_a_peer_at_fault(evidence)) add_path_suspects(evidence, cascade, suspects);
  if (is_local_failure(evidence)) append_new_hosts(suspects, only_reporters(evidence));
  if (evidence.failure == FailureClass::NotRdma && suspects.empty()) {
    suspects = hang_suspects(hang);
    if (suspects.empty()) suspects = declared_dead(evidence);
    if (suspects.empty() && evidence.first->kind == EventKind::Watchdog && !hang.all_entered) {
      suspects = silent_in_a_hang(evidence);
    }
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::confidence);
  return suspects;
}

}  // namespace

JobDiagnosis diagnose_job(const JobEvidence& evidence, const HangDiagnosis& hang) {
  if (evidence.first == nullptr) return {hang_suspects(hang)};
  const Cascade cascade(evidence);
  JobDiagnosis diagnosis{find_suspects(evidence, hang, cascade), cascade.first_failures().front()};
  NameSet suspected;
  for (const Suspect& each : diagnosis.suspects) suspected.insert(each.host);
  diagnosis.followers = select(cascade.failures(), [&](const JobEvent& each) {
    return cascade.follows(each) && !suspected.contains(each.peer) && !suspected.contains(each.host);
  });
  return diagnosis;
}

}  // namespace rdmatop::diagnosis
