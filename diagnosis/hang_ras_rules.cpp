#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/hang_rules.hpp"

namespace rdmatop::diagnosis {
namespace {

constexpr std::size_t kMaxRasCulprits = 16;
constexpr int kMaxTeardownReports = 8;

/// A rank's number differs between communicators, and its process and GPU do not.
using RasGpu = std::tuple<std::string, std::optional<std::uint32_t>, std::optional<std::uint32_t>>;
RasGpu gpu_of(const RasRank& rank) { return {rank.host, rank.pid, rank.gpu}; }

bool same_counts(const RasCommunicator& left, const RasCommunicator& right) {
  const auto counts = [](const RasCommunicator& communicator) {
    std::set<std::tuple<std::string, std::uint64_t, std::uint32_t>> all;
    for (const auto& [operation, sets] : communicator.mismatches) {
      for (const RasCount& set : sets) all.emplace(operation, set.launched, set.ranks);
    }
    return all;
  };
  return counts(left) == counts(right);
}

class RasRules {
 public:
  RasRules(std::span<const RasReport> reports, bool others_wait) : last_(reports.back()), others_wait_(others_wait) {
    for (const RasReport& report : reports) {
      for (const RasRank& rank : report.job_ranks) {
        if (rank.rank && rank.pid) job_ranks_[gpu_of(rank)] = *rank.rank;
      }
      // Two reports of the same second show nothing about progress.
      if (&report != &last_ && (report.time.empty() || report.time != last_.time)) previous_ = &report;
    }
  }

  HangDiagnosis run() && {
    const auto has_missing = [](const RasCommunicator& communicator) { return !communicator.missing.empty(); };
    if (last_.lost_count > 0 || std::ranges::any_of(last_.communicators, has_missing)) {
      find_lost();
    } else {
      find_behind();
    }
    return std::move(result_);
  }

 private:
  void name(const RasRank& rank, bool spans_job, HungRank hung) {
    hung.host = rank.host;
    hung.source = Citation{last_.source.file, rank.line};
    if (const auto known = job_ranks_.find(gpu_of(rank)); known != job_ranks_.end()) {
      hung.rank = known->second;
    } else if (spans_job && rank.rank) {
      hung.rank = *rank.rank;
    } else if (rank.pid) {
      hung.pid = rank.pid;
    } else {
      return;
    }
    result_.ranks.push_back(std::move(hung));
  }

  /// Whoever is behind in a report with a lost process is probably waiting for that process.
  void find_lost() {
    std::set<std::string> hosts;
    for (const RasRank& rank : last_.lost) hosts.insert(rank.host);
    const std::size_t count = std::max<std::size_t>(last_.lost_count, 1);
    result_.hung = true;
    result_.summary = fmt::format("NCCL's RAS got no answer from {}", count_of(count, "process", "processes"));
    // If most are lost, the process that was asked is the one that is cut off.
    if (last_.lost.size() < count || count > kMaxRasCulprits || (last_.gpus != 0 && count * 2 > last_.gpus)) return;
    // A process that has left all communicators may have ended as planned.
    const bool missed = std::ranges::any_of(last_.communicators, [](const auto& c) { return !c.missing.empty(); });
    if (!missed && !others_wait_ && std::ranges::all_of(last_.lost, &RasRank::dead)) {
      result_ = {};
      return;
    }
    std::set<RasGpu> before;
    if (previous_ != nullptr) {
      for (const RasRank& rank : previous_->lost) before.insert(gpu_of(rank));
    }
    for (const RasRank& rank : last_.lost) {
      const bool lasting = rank.dead || before.contains(gpu_of(rank));
      const bool sure = missed && lasting && hosts.size() == 1 && count * 2 < last_.gpus;
      name(rank, false,
           {.reason = HangReason::Unresponsive,
            .confidence = sure ? Confidence::High : Confidence::Medium,
            .what = rank.dead ? "is dead or cut off" : "does not answer",
            .why = rank.dead ? "NCCL's RAS has not reached it for a minute"
                             : fmt::format("NCCL's RAS got no answer from it{}", lasting ? " in two reports" : "")});
    }
  }

  struct Lag {
    const RasRank* rank = nullptr;
    const RasCommunicator* communicator = nullptr;
    std::string operation;
    std::uint64_t launched = 0;
    const RasCount* front = nullptr;
    bool repeated = false;
    std::set<const RasCommunicator*> behind_in;
  };

  void find_behind() {
    std::map<std::string, const RasCommunicator*> before;
    if (previous_ != nullptr) {
      for (const RasCommunicator& communicator : previous_->communicators) before[communicator.hash] = &communicator;
    }
    std::size_t stuck = 0;
    for (const RasCommunicator& communicator : last_.communicators) {
      if (communicator.mismatches.empty()) continue;
      const auto earlier = before.find(communicator.hash);
      const bool repeated = earlier != before.end() && same_counts(*earlier->second, communicator);
      if (!repeated && !others_wait_) continue;
      ++stuck;
      note_lags(communicator, repeated);
    }
    if (stuck == 0) return;
    result_.hung = true;
    result_.summary = "NCCL's RAS shows ranks that stay behind in " + count_of(stuck, "communicator");

    // A rank that is ahead in another communicator waits there.
    std::erase_if(lags_, [&](const auto& entry) {
      const auto ahead = ahead_in_.find(entry.first);
      return ahead != ahead_in_.end() && !std::ranges::includes(entry.second.behind_in, ahead->second);
    });
    // RAS counts no sends or receives, and its text leaves out who is ahead, so some that remain may be waiting too.
    // Those are behind only where the culprit holds them up, and the culprit in all its communicators.
    const std::size_t candidates = lags_.size();
    std::size_t most = 0;
    for (const auto& [gpu, lag] : lags_) most = std::max(most, lag.behind_in.size());
    std::erase_if(lags_, [&](const auto& entry) { return entry.second.behind_in.size() < most; });
    std::set<std::string> hosts;
    for (const auto& [gpu, lag] : lags_) hosts.insert(lag.rank->host);
    const bool one_communicator = last_.communicator_count == 1;
    if (lags_.size() > kMaxRasCulprits || (hosts.size() > 1 && !(one_communicator && lags_.size() == 2))) return;
    if (unlisted_lag_ && most < 2) return;
    for (const auto& [gpu, lag] : lags_) {
      // In a small job, a network fault near the end of a collective can also leave one rank one behind.
      const bool clear = lag.front->ranks >= 7 || (lag.front->ranks >= 2 && lag.front->launched - lag.launched > 1);
      const bool sure = candidates == 1 && !unlisted_lag_ && lag.repeated && clear;
      const bool tied = lags_.size() > 1 && !one_communicator;
      name_lag(lag, ahead_in_.contains(gpu), sure ? Confidence::High : tied ? Confidence::Low : Confidence::Medium);
    }
  }

  void note_lags(const RasCommunicator& communicator, bool repeated) {
    for (const auto& [operation, sets] : communicator.mismatches) {
      if (sets.size() < 2) continue;
      const RasCount& front = *std::ranges::max_element(sets, {}, &RasCount::launched);
      for (const RasRank& rank : front.listed) ahead_in_[gpu_of(rank)].insert(&communicator);
      for (const RasCount& set : sets) {
        // Where most ranks are behind, they are not the odd ones.
        if (&set == &front || set.ranks > front.ranks) continue;
        unlisted_lag_ = unlisted_lag_ || set.listed.size() < set.ranks;
        for (const RasRank& rank : set.listed) {
          Lag& lag = lags_[gpu_of(rank)];
          if (lag.rank == nullptr || communicator.size > lag.communicator->size)
            lag = {&rank, &communicator, operation, set.launched, &front, repeated, std::move(lag.behind_in)};
          lag.behind_in.insert(&communicator);
        }
      }
    }
  }

  void name_lag(const Lag& lag, bool launched_another, Confidence confidence) {
    const std::string missed = fmt::format("{} {}", printable(lag.operation), lag.launched + 1);
    name(*lag.rank, lag.communicator->size == last_.gpus,
         {.reason = launched_another ? HangReason::OtherCollective : HangReason::NeverEntered,
          .confidence = confidence,
          .what = launched_another ? "launched another collective in place of " + missed : "never launched " + missed,
          .why = fmt::format("NCCL's RAS shows {} of communicator {} at {}{}", count_of(lag.front->ranks, "other rank"),
                             printable(lag.communicator->hash), lag.front->launched,
                             lag.repeated ? ", in two reports" : "")});
  }

  const RasReport& last_;
  const RasReport* previous_ = nullptr;
  bool others_wait_;
  std::map<RasGpu, std::uint32_t> job_ranks_;
  std::map<RasGpu, Lag> lags_;
  std::map<RasGpu, std::set<const RasCommunicator*>> ahead_in_;
  bool unlisted_lag_ = false;
  HangDiagnosis result_;
};

}  // namespace

HangDiagnosis diagnose_ras(const std::vector<RasReport>& reports, bool others_wait) {
  if (reports.empty()) return {};
  HangDiagnosis last = RasRules(reports, others_wait).run();
  // While a job is torn down, many processes are lost. The reports just before that show who was first.
  std::span<const RasReport> rest = reports;
  for (int i = 0; i < kMaxTeardownReports && last.ranks.empty() && rest.size() > 1 && rest.back().lost_count > 0; ++i) {
    rest = rest.first(rest.size() - 1);
    HangDiagnosis earlier = RasRules(rest, others_wait).run();
    if (!earlier.ranks.empty()) return earlier;
  }
  return last;
}

}  // namespace rdmatop::diagnosis
