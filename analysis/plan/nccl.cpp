#include "analysis/plan/nccl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/plan/gin.hpp"
#include "analysis/plan/peer_channels.hpp"
#include "core/text.hpp"

namespace rdmatop::analysis {
namespace {

// NCCL's two trees make a node an inner one (a parent, two children) in one and a leaf in the other.
constexpr std::uint64_t kMeanTreeNeighbours = 2;
constexpr std::uint64_t kMaxTreeNeighbours = 3;

/// The pairs of connections, one each way, that one communicator has on the busiest NIC.
std::uint64_t connection_pairs(NcclPattern pattern, const JobShape& shape, const NcclJob& settings, bool worst) {
  const auto with_neighbours = [&](std::uint64_t neighbours) {
    return capped_product({std::min(neighbours, shape.other_nodes()), shape.on_busiest_nic(settings.channels)});
  };
  switch (pattern) {
    case NcclPattern::Ring: return with_neighbours(1);
    case NcclPattern::Tree: return with_neighbours(worst ? kMaxTreeNeighbours : kMeanTreeNeighbours);
    case NcclPattern::AllToAll: {
      const RankGroup group = rank_group(shape, settings);
      return capped_product({shape.on_busiest_nic(shape.procs), group.other_nodes(),
                             settings.pxn && !worst ? 1 : group.procs, peer_channels(shape, settings)});
    }
    case NcclPattern::Gin: break;  // Its QPs do not all come in such pairs.
  }
  return 0;
}

std::uint64_t all_connection_pairs(const JobShape& shape, const NcclJob& settings, bool worst) {
  std::uint64_t pairs = 0;
  for (const NcclPattern pattern : all_of_enum<NcclPattern>()) {
    if (settings.uses(pattern)) pairs = capped_sum(pairs, connection_pairs(pattern, shape, settings, worst));
  }
  return pairs;
}

std::string_view all_to_all_formula(const NcclJob& settings) {
  if (settings.group_ranks) return settings.pxn ? "M/K x (G/L-1) x p" : "M/K x (G-L) x p";
  return settings.pxn ? "M/K x (N-1) x p" : "M/K x (N-1) x M x p";
}

std::string sum_formula(const std::vector<std::string>& terms) {
  return terms.size() == 1 ? terms.front() : fmt::format("({})", join(terms, " + "));
}

struct NcclChange {
  /// Changes the settings, and says how a user does the same.
  std::string (*apply)(NcclJob&);
  std::string_view cost;
  SavingKind kind = SavingKind::Certain;
};

std::uint64_t halve(std::uint64_t& count) { return count -= count / 2; }

constexpr std::array<NcclChange, 7> kNcclChanges{{
    {[](NcclJob& s) { return fmt::format("NCCL_IB_QPS_PER_CONNECTION={}", s.qps_per_connection = 1); },
     "fewer flows for ECMP to spread"},
    {[](NcclJob& s) {
       s.channels_per_peer = 1;
       return std::string("NCCL_NCHANNELS_PER_NET_PEER=1");
     },
     "less bandwidth to a single peer"},
    {[](NcclJob& s) {
       s.pxn = true;
       return std::string("NCCL_PXN_DISABLE=0");
     },
     "best case; NCCL's default, needs NVLink", SavingKind::BestCase},
    {[](NcclJob& s) { return fmt::format("NCCL_MAX_NCHANNELS={}", halve(s.channels)); },
     "less bandwidth for collectives"},
    {[](NcclJob& s) { return fmt::format("cut the communicators to {}", halve(s.communicators)); },
     "a change to the program"},
    {[](NcclJob& s) { return fmt::format("cut GIN's contexts to {}", halve(s.gin.contexts)); },
     "a change to the program"},
    {[](NcclJob& s) {
       s.flush_qp = false;
       return std::string("NCCL_GDR_FLUSH_DISABLE=1");
     },
     "stale data on GPUs that need the flush", SavingKind::Risky},
}};

}  // namespace

NcclQps nccl_qps(const JobShape& shape, const NcclJob& settings) {
  const NcclQps gin = settings.uses(NcclPattern::Gin) ? gin_qps(shape, settings) : NcclQps{};
  const auto total = [&](bool worst, std::uint64_t of_a_pair, std::uint64_t of_gin) {
    const std::uint64_t of_pairs = capped_product({all_connection_pairs(shape, settings, worst), of_a_pair});
    return capped_product({capped_sum(of_pairs, of_gin), settings.communicators});
  };
  return {.per_nic = total(false, settings.qps_per_peer(), gin.per_nic),
          .most_per_nic = total(true, settings.qps_per_peer(), gin.most_per_nic),
          .cqs_per_nic = total(false, 2, gin.cqs_per_nic)};
}

std::string nccl_formula(const JobShape& shape, const NcclJob& settings) {
  std::vector<std::string> pairs;
  if (settings.uses(NcclPattern::Ring)) pairs.emplace_back("C/K");
  if (settings.uses(NcclPattern::Tree)) pairs.emplace_back(shape.other_nodes() == 1 ? "C/K" : "2 x C/K");
  if (settings.uses(NcclPattern::AllToAll)) pairs.emplace_back(all_to_all_formula(settings));
  std::vector<std::string> terms;
  if (!pairs.empty() && shape.other_nodes() > 0) {
    terms.push_back(fmt::format("{} x {}", sum_formula(pairs), settings.flush_qp ? "(2q+1)" : "2q"));
  }
  if (settings.uses(NcclPattern::Gin)) terms.push_back(gin_formula(settings));
  if (terms.empty()) return "0";
  return settings.communicators > 1 ? sum_formula(terms) + " x communicators" : join(terms, " + ");
}

std::vector<std::string> nccl_not_counted(const NcclJob& settings) {
  std::vector<std::string> others{"NVSHMEM (IBGDA and IBRC) and DeepEP over it",
                                  "NCCL's one-sided calls",
                                  "NVLS",
                                  "CollNet and SHARP",
                                  "PAT",
                                  "failover QPs",
                                  "other libraries"};
  if (!settings.uses(NcclPattern::Gin)) others.insert(others.begin(), "GIN (add gin to --nccl)");
  return others;
}

std::vector<NcclSaving> nccl_savings(const JobShape& shape, const NcclJob& settings) {
  const std::uint64_t before = nccl_qps(shape, settings).per_nic;
  std::vector<NcclSaving> savings;
  for (const NcclChange& change : kNcclChanges) {
    NcclJob changed = settings;
    std::string setting = change.apply(changed);
    const std::uint64_t after = nccl_qps(shape, changed).per_nic;
    if (after >= before) continue;
    savings.push_back({std::move(setting), before - after, after, std::string(change.cost), change.kind});
  }
  std::stable_sort(savings.begin(), savings.end(),
                   [](const NcclSaving& a, const NcclSaving& b) { return a.qps_saved > b.qps_saved; });
  return savings;
}

NcclJob with_certain_savings(NcclJob settings) {
  for (const NcclChange& change : kNcclChanges) {
    if (change.kind == SavingKind::Certain) change.apply(settings);
  }
  return settings;
}

}  // namespace rdmatop::analysis
