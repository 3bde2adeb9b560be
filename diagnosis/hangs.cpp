#include "diagnosis/hangs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/units.hpp"
#include "diagnosis/hang_rules.hpp"

namespace rdmatop::diagnosis {
namespace {

void add_ras_ranks(HangDiagnosis& result, std::vector<HungRank> from_ras, const WaitTable& table) {
  // A rank that waited is a victim, even if it has since exited or is behind in some communicator.
  std::erase_if(from_ras, [&](const HungRank& hung) {
    const auto state = table.ranks.find(hung.rank);
    if (hung.pid || state == table.ranks.end() || hung.reason == HangReason::OtherCollective) return false;
    return hung.reason == HangReason::Unresponsive ? state->second.timed_out : state->second.waits;
  });
  if (from_ras.empty()) return;
  std::erase_if(result.ranks, [](const HungRank& hung) { return hung.reason == HangReason::NoReport; });
  const bool named = !result.ranks.empty();
  for (HungRank& hung : from_ras) {
    const auto same = std::ranges::find_if(
        result.ranks, [&](const HungRank& other) { return !hung.pid && !other.pid && other.rank == hung.rank; });
    if (same != result.ranks.end()) {
      same->why += "; " + hung.why;
      same->confidence = std::max(same->confidence, hung.confidence);
    } else if (!named || hung.reason == HangReason::Unresponsive) {
      result.ranks.push_back(std::move(hung));
    }
  }
}

/// A host's name from a log is better than its address from RAS.
void find_host(HungRank& hung, const WaitTable& table, const std::vector<RasReport>& reports) {
  if (hung.pid) return;
  if (const auto host = table.hosts.find(hung.rank); host != table.hosts.end()) hung.host = host->second;
  if (!hung.host.empty() || reports.empty()) return;
  const std::vector<RasRank>& ranks = reports.back().job_ranks;
  const auto listed = std::ranges::find_if(ranks, [&](const RasRank& rank) { return rank.rank == hung.rank; });
  if (listed != ranks.end()) hung.host = listed->host;
}

}  // namespace

std::string rank_or_process(const HungRank& rank) {
  return rank.pid ? fmt::format("process {}", *rank.pid) : fmt::format("rank {}", rank.rank);
}

HangDiagnosis diagnose_hang(const HangEvidence& evidence) {
  const WaitTable table = tabulate_waits(evidence);
  HangDiagnosis result = diagnose_waits(table);
  HangDiagnosis ras = diagnose_ras(evidence.ras, result.hung);
  if (!result.hung) result.summary = std::move(ras.summary);
  result.hung = result.hung || ras.hung;
  if (result.hung && evidence.earlier_dumps > 0)
    result.summary += "; left out as an earlier run's: " + count_of(evidence.earlier_dumps, "dump");
  add_ras_ranks(result, std::move(ras.ranks), table);
  result.all_entered = result.all_entered && result.ranks.empty();
  for (HungRank& hung : result.ranks) find_host(hung, table, evidence.ras);
  std::ranges::stable_sort(result.ranks, std::greater(), &HungRank::confidence);
  return result;
}

}  // namespace rdmatop::diagnosis
