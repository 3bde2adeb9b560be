#include "analysis/plan/nccl_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

constexpr std::uint64_t kFirstMinorWithGin = 28;

std::uint64_t group_procs_of(const JobShape& shape, const NcclJob& settings) {
  const std::uint64_t fitting = std::min(settings.group_ranks.value_or(shape.procs), shape.procs);
  return std::max<std::uint64_t>(settings.group_procs.value_or(fitting), 1);
}

}  // namespace

bool NcclJob::uses(NcclPattern pattern) const {
  return std::find(patterns.begin(), patterns.end(), pattern) != patterns.end();
}

std::uint64_t NcclJob::qps_per_peer() const {
  return capped_sum(capped_product({2, qps_per_connection}), flush_qp ? 1 : 0);
}

RankGroup rank_group(const JobShape& shape, const NcclJob& settings) {
  if (!settings.group_ranks) return {shape.nodes, shape.procs};
  const std::uint64_t procs = group_procs_of(shape, settings);
  return {std::min(*settings.group_ranks / procs, shape.nodes), procs};
}

Status check_nccl_job(const JobShape& shape, const NcclJob& settings) {
  if (settings.uses(NcclPattern::Gin) && settings.is_older_than(kFirstMinorWithGin)) {
    return Error{"NCCL has GIN only from version 2.28", "check --nccl-version"};
  }
  if (!settings.group_ranks) {
    if (settings.group_procs) return Error{"--group-procs applies only with --group-ranks", "add --group-ranks"};
    return {};
  }
  if (!settings.uses(NcclPattern::AllToAll) && !settings.uses(NcclPattern::Gin)) {
    return Error{"--group-ranks applies only to alltoall and gin", "for rings and trees, give one group as the job"};
  }
  const std::uint64_t ranks = *settings.group_ranks;
  const std::uint64_t procs = group_procs_of(shape, settings);
  if (ranks % procs != 0 || shape.procs % procs != 0) {
    return Error{fmt::format("groups of {} cannot have {} on each node of {}", count_of(ranks, "rank"),
                             format_count(procs), count_of(shape.procs, "process", "processes")),
                 "give a --group-procs that divides both --group-ranks and --procs"};
  }
  if (ranks / procs > shape.nodes) {
    return Error{fmt::format("a group of {} takes {}, and the job has {}", count_of(ranks, "rank"),
                             count_of(ranks / procs, "node"), format_count(shape.nodes)),
                 "--nodes is for the whole job, and --group-ranks for one group"};
  }
  return {};
}

}  // namespace rdmatop::analysis
