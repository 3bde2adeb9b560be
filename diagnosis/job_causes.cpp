#include "diagnosis/job_causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "core/address_book.hpp"
#include "core/gid.hpp"
#include "core/units.hpp"

namespace rdmatop::diagnosis {
namespace {

struct UnplacedCauses {
  CauseList causes;
  std::string why;
  Confidence confidence = Confidence::Low;
};

UnplacedCauses causes_of_timeouts(const JobEvidence& evidence, const JobEvents& first_failures) {
  const JobEvent& first = *evidence.first;
  if (!first.host.empty() && first.host == first.peer) {
    return {"no_route", "both ends of the connection are on one host", Confidence::Medium};
  }
  // NCCL prints GIDs only on RoCE.
  const std::optional<Gid> gid = Gid::parse(first.local_gid);
  if (evidence.phase != JobPhase::MidRun && gid && gid->is_link_local()) {
    return {"wrong_gid no_route", "its GID is link-local, and no router forwards that", Confidence::Medium};
  }
  if (evidence.phase != JobPhase::MidRun && !first.device.empty() && !first.peer_device.empty() &&
      first.device != first.peer_device) {
    return {"no_route wrong_nic separate_fabrics peer_down",
            fmt::format("it connects {} to {}, which may be on another rail", first.device, first.peer_device)};
  }
  if (evidence.phase == JobPhase::StartUp) {
    return {gid ? CauseList("no_route wrong_gid wrong_nic mtu_mismatch")
                : CauseList("no_route separate_fabrics wrong_gid mtu_mismatch"),
            "it timed out at start-up, so the path probably never worked"};
  }
  const std::size_t pairs = paths_of(first_failures).count();
  const NameSet reporters = hosts_of(first_failures);
  const NameSet peers = peers_of(first_failures);
  if (pairs > 1 && reporters.size() > 1 && peers.size() > 1 && std::ranges::none_of(peers, is_address)) {
    return {"fabric_loss no_route",
            fmt::format("{} of hosts failed first, and they share no host and no rail", format_count(pairs) + " pairs"),
            Confidence::Medium};
  }
  if (pairs == 1 && reporters.size() == 2) {
    return {"fabric_loss link_fault mtu_mismatch", "two hosts timed out on each other, so both were running"};
  }
  const CauseList causes = evidence.phase == JobPhase::MidRun ? CauseList("peer_down fabric_loss mtu_mismatch")
                           : gid ? CauseList("peer_down wrong_gid no_route mtu_mismatch fabric_loss")
                                 : CauseList("peer_down wrong_gid separate_fabrics mtu_mismatch fabric_loss");
  return {causes, "a timeout does not show where the packets were lost"};
}

UnplacedCauses unplaced_causes(const JobEvidence& evidence, const HangDiagnosis& hang,
                               const JobEvents& first_failures) {
  if (evidence.failure == FailureClass::RetryExceeded) return causes_of_timeouts(evidence, first_failures);
  if (hang.hung) {
    return {hang.all_entered ? CauseList("fabric_loss gpu_error ranks_disagree") : CauseList("rank_hung"),
            hang.summary};
  }
  if (evidence.first == nullptr) return {};
  const bool is_specific = evidence.causes.all().size() <= 2 && evidence.first->kind != EventKind::Watchdog;
  return {evidence.causes, fmt::format("the first error is \"{}\"", evidence.first->title),
          is_specific ? Confidence::Medium : Confidence::Low};
}

/// A kernel log also has the lines of other jobs and other days.
bool kernel_line_fits(const JobEvent& line, const JobEvidence& evidence) {
  using enum FailureClass;
  const Duration wait =
      evidence.first->kind == EventKind::Watchdog ? evidence.watchdog_wait : evidence.retry_time.at_most;
  const Duration lead = time_between(line.when, evidence.first->when).value_or(0s);
  if (lead < -2min || lead > wait + 10min) return false;
  const FailureClass failure = evidence.failure;
  if (line.causes.has("no_gpudirect")) return evidence.causes.has("no_gpudirect");
  switch (line.explains) {
    case NotRdma: return failure != NotRdma || line.kind == EventKind::ProcessError;
    case AsyncEvent: return failure == AsyncEvent || failure == RetryExceeded || failure == FlushOnly;
    case LocalProtection: return failure == LocalProtection || failure == RemoteOperation;
    default: break;
  }
  const bool is_a_limit = line.causes.has("qp_limit") || line.causes.has("mkey_limit") || line.causes.has("uar_limit");
  return line.explains == failure || (is_a_limit && (is_creation(failure) || failure == NoRdmaDevice));
}

/// The events that tell the cause of the failure: on a host that it involves, and of a kind that can explain it.
JobEvents explaining_events(const JobEvidence& evidence, const JobEvents& first_failures,
                            const std::vector<Suspect>& suspects) {
  using enum FailureClass;
  if (evidence.first == nullptr) return {};
  NameSet involved;
  for (const Suspect& each : suspects) involved.insert(each.host);
  if (suspects.empty()) {
    const JobEvents errors = first_failures.empty()
                                 ? select(evidence.events, [](const JobEvent& each) { return each.primary; })
                                 : first_failures;
    involved = hosts_of(errors);
    involved.merge(peers_of(errors));
  }
  involved.erase("");
  // A NIC that is out of one resource refuses whichever call needs it.
  const auto is_refusal = [](FailureClass failure) { return is_creation(failure) || failure == NoRdmaDevice; };
  JobEvents found = select(evidence.events, [&](const JobEvent& each) {
    const bool fits =
        each.primary || (each.in_kernel_log         ? kernel_line_fits(each, evidence)
                         : each.explains == NotRdma ? evidence.failure != NotRdma || each.kind != EventKind::Hint
                                                    : each.explains == evidence.failure ||
                                                          (is_creation(each.explains) && is_refusal(evidence.failure)));
    return !each.causes.empty() && fits && (each.host.empty() || involved.empty() || involved.contains(each.host));
  });
  // Heat makes an adapter fail, and that fails everything else. The kernel knows why, and a library often only what.
  std::ranges::stable_sort(found, {}, [](const JobEvent* each) {
    return std::tuple(!each->causes.has("overheating"), each->kind != EventKind::AdapterFailure,
                      each->causes.all().size(), !each->in_kernel_log);
  });
  return found;
}

}  // namespace

std::vector<RankedCause> rank_causes(const JobEvidence& evidence, const HangDiagnosis& hang,
                                     const JobEvents& first_failures, const std::vector<Suspect>& suspects) {
  constexpr std::size_t kMaxCauses = 5;
  std::vector<RankedCause> ranked;
  const auto add = [&](const std::vector<const Cause*>& causes, Confidence confidence, const std::string& why,
                       const Suspect* suspect) {
    // Where the place is certain and the cause is one of several, no cause is.
    if (causes.size() > 1) confidence = std::min(confidence, Confidence::Medium);
    for (const Cause* cause : causes) {
      if (std::ranges::count(ranked, cause, &RankedCause::cause) == 0)
        ranked.push_back({cause, confidence, why, suspect});
      confidence = Confidence::Low;
    }
  };
  const JobEvents explaining = explaining_events(evidence, first_failures, suspects);
  for (const JobEvent* each : std::span(explaining).first(std::min(explaining.size(), kMaxCauses))) {
    const auto suspect =
        std::ranges::find_if(suspects, [&](const Suspect& s) { return each->host.empty() || s.host == each->host; });
    const bool is_sure =
        suspect != suspects.end() && suspect->confidence == Confidence::High && !each->host.empty() && ranked.empty();
    add(each->causes.all(),
        is_sure          ? Confidence::High
        : ranked.empty() ? Confidence::Medium
                         : Confidence::Low,
        fmt::format("{} has \"{}\"", cited(evidence.cite(*each)), each->title),
        suspect != suspects.end() ? &*suspect : nullptr);
  }
  // What a line says outright goes before what its codes usually mean.
  const Confidence most = ranked.empty()                                  ? Confidence::High
                          : ranked.front().confidence == Confidence::High ? Confidence::Low
                                                                          : Confidence::Medium;
  for (const Suspect& each : suspects) add(each.causes, std::min(each.confidence, most), each.why, &each);
  if (suspects.empty()) {
    const UnplacedCauses unplaced = unplaced_causes(evidence, hang, first_failures);
    add(unplaced.causes.all(), unplaced.confidence, unplaced.why, nullptr);
  }
  // A failed adapter gives the same statuses as ACS does.
  const auto is_adapter = [](const RankedCause& each) { return each.cause->id == "adapter_failure"; };
  if (!of_kind(explaining, EventKind::AdapterFailure).empty() || (!ranked.empty() && is_adapter(ranked.front()))) {
    std::erase_if(ranked, [](const RankedCause& each) { return each.cause->id == "acs_enabled"; });
  }
  std::ranges::stable_sort(ranked, std::greater(), &RankedCause::confidence);
  ranked.resize(std::min(ranked.size(), kMaxCauses));
  return ranked;
}

}  // namespace rdmatop::diagnosis
