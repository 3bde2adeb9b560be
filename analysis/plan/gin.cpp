#include "analysis/plan/gin.hpp"

#include <fmt/format.h>

namespace rdmatop::analysis {
namespace {

/// From 2.30.7, only a program that asks for counters gets companion QPs.
bool always_has_companions(const NcclJob& settings) { return settings.is_older_than(30); }

/// One connection each way. GIN does not follow NCCL_IB_QPS_PER_CONNECTION from 2.30.7.
std::uint64_t gin_pair_qps(const NcclJob& settings) { return settings.flush_qp ? 3 : 2; }

/// A context has a QP for each rank and one that answers the rank itself. A companion is a loopback pair of QPs.
std::uint64_t gdaki_qps(const NcclJob& settings, std::uint64_t ranks, bool companions) {
  return capped_product({settings.gin.contexts, capped_sum(capped_product({ranks, companions ? 3U : 1U}), 1)});
}

/// Either way of posting also has one ring of ordinary connections, over which the ranks set up the meshes.
NcclQps gin_qps_of_a_rank(const JobShape& shape, const NcclJob& settings) {
  const std::uint64_t ranks = gin_mesh_ranks(shape, settings);
  if (settings.gin.proxy) {
    const std::uint64_t pairs = capped_sum(capped_product({settings.gin.contexts, ranks}), 1);
    return {.per_nic = capped_product({pairs, gin_pair_qps(settings)}),
            .most_per_nic = capped_product({pairs, settings.qps_per_peer()}),
            .cqs_per_nic = capped_product({pairs, 2})};
  }
  const std::uint64_t meshes = gdaki_qps(settings, ranks, always_has_companions(settings));
  // In 2.30, GDAKI connects every rank even for a program that asks for rails, unless NCCL_CROSS_NIC=0.
  const std::uint64_t most = gdaki_qps(settings, rank_group(shape, settings).ranks(), true);
  return {.per_nic = capped_sum(meshes, gin_pair_qps(settings)),
          .most_per_nic = capped_sum(most, settings.qps_per_peer()),
          .cqs_per_nic = capped_sum(meshes, 2)};
}

}  // namespace

std::uint64_t gin_mesh_ranks(const JobShape& shape, const NcclJob& settings) {
  const RankGroup group = rank_group(shape, settings);
  return settings.gin.rail ? group.nodes : group.ranks();
}

NcclQps gin_qps(const JobShape& shape, const NcclJob& settings) {
  const NcclQps each = gin_qps_of_a_rank(shape, settings);
  const std::uint64_t ranks = shape.on_busiest_nic(shape.procs);
  return {capped_product({each.per_nic, ranks}), capped_product({each.most_per_nic, ranks}),
          capped_product({each.cqs_per_nic, ranks})};
}

std::string gin_formula(const NcclJob& settings) {
  if (settings.gin.proxy) return fmt::format("M/K x (X x T + 1) x {}", gin_pair_qps(settings));
  return fmt::format("M/K x (X x ({}T+1) + {})", always_has_companions(settings) ? "3" : "", gin_pair_qps(settings));
}

}  // namespace rdmatop::analysis
