#include "analysis/rules/retransmit_peers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/refusals.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// With more peers than this, the fault is not that of one of them.
constexpr std::size_t kMaxPeersNamed = 3;

bool shows_retransmits(const CounterTrend& counter) {
  using enum Signal;
  constexpr std::array kSigns{AckTimeouts, Retransmits, SequenceNaks, ImpliedNaks, OutOfSequence, RetriesExceeded};
  return counter.match.spec != nullptr && counter.trend.recent > 0U &&
         std::ranges::count(kSigns, counter.match.spec->signal) > 0;
}

/// The connected QPs of the port that pass `test`.
template <class Test>
std::vector<const Qp*> connected_qps(const PortScope& at, Test test) {
  std::vector<const Qp*> found;
  for (const Qp& qp : at.device.traced_qps->qps) {
    if (qp.path && qp.path->port.value_or(at.port.number) == at.port.number && test(qp)) found.push_back(&qp);
  }
  return found;
}

std::vector<const Qp*> qps_whose_counters_rose(const PortScope& at) {
  std::vector<const BoundCounters*> sets;
  for (const BoundActivity& bound : at.activity.bound) {
    if (std::ranges::any_of(bound.counters, shows_retransmits)) sets.push_back(bound.set);
  }
  return connected_qps(at, [&](const Qp& qp) {
    return std::ranges::any_of(sets, [&](const BoundCounters* set) {
      return set->qpns.empty() ? set->pid && set->pid == qp.pid : std::ranges::count(set->qpns, qp.qpn) > 0;
    });
  });
}

}  // namespace

void name_peers(const PortScope& at, Finding& finding) {
  if (!at.device.traced_qps) return;
  std::vector<const Qp*> qps =
      connected_qps(at, [&](const Qp& qp) { return at.usage.newly_failed_qps.contains(qp.qpn); });
  const std::string_view which = qps.empty() ? "the QPs whose own counters rose" : "the QPs in the error state";
  if (qps.empty()) qps = qps_whose_counters_rose(at);
  if (qps.empty()) return;

  std::set<const QpPath*> paths;
  std::set<std::string> peers;
  for (const Qp* qp : qps) {
    if (paths.insert(qp->path.get()).second) peers.insert(qp->path->peer());
  }
  if (peers.size() > kMaxPeersNamed) {
    finding.evidence.push_back(fmt::format("{} lead to {}, so none stands out", which, count_of(peers.size(), "peer")));
    return;
  }
  finding.summary += fmt::format("; {} lead to {}", which, join({peers.begin(), peers.end()}, " and "));
  const Qp& first = *qps.front();
  const auto owner = std::ranges::find(at.device.owners, first.pid, &Owner::pid);
  finding.evidence.push_back(
      fmt::format("QP {}{} to {} has {}", first.qpn,
                  first.pid && owner != at.device.owners.end() ? " of " + owner->label_with_job() : "",
                  first.path->peer(), first.path->settings()));

  StepContext context = at.steps();
  add_path_values(context, *first.path, *at.assessment.snapshot);
  finding.next = next_steps("lid_of_peer path_test", context);
  for (LikelyCause& cause : finding.causes) cause.next = next_steps(cause_named(cause.id).steps, context);
}

}  // namespace rdmatop::analysis
