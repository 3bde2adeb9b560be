#include "analysis/plan/nccl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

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
    case NcclPattern::AllToAll:
      return capped_product({shape.on_busiest_nic(shape.procs), shape.other_nodes(),
                             settings.pxn && !worst ? 1 : shape.procs, settings.channels_per_peer});
  }
  return 0;
}

std::uint64_t all_connection_pairs(const JobShape& shape, const NcclJob& settings, bool worst) {
  std::uint64_t pairs = 0;
  for (const NcclPattern pattern : all_of_enum<NcclPattern>()) {
    if (settings.uses(pattern)) pairs = capped_sum(pairs, connection_pairs(pattern, shape, settings, worst));
  }
  return capped_product({pairs, settings.communicators});
}

struct NcclChange {
  /// Changes the settings, and says how a user does the same.
  std::string (*apply)(NcclJob&);
  std::string_view cost;
  SavingKind kind = SavingKind::Certain;
};

std::uint64_t halve(std::uint64_t& count) { return count -= count / 2; }

constexpr std::array<NcclChange, 6> kNcclChanges{{
    {[](NcclJob& s) { return fmt::format("NCCL_IB_QPS_PER_CONNECTION={}", s.qps_per_connection = 1); },
     "fewer flows for ECMP to spread"},
    {[](NcclJob& s) { return fmt::format("NCCL_NCHANNELS_PER_NET_PEER={}", s.channels_per_peer = 1); },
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
    {[](NcclJob& s) {
       s.flush_qp = false;
       return std::string("NCCL_GDR_FLUSH_DISABLE=1");
     },
     "stale data on GPUs that need the flush", SavingKind::Risky},
}};

}  // namespace

bool NcclJob::uses(NcclPattern pattern) const {
  return std::find(patterns.begin(), patterns.end(), pattern) != patterns.end();
}

std::uint64_t NcclJob::qps_per_peer() const {
  return capped_sum(capped_product({2, qps_per_connection}), flush_qp ? 1 : 0);
}

NcclQps nccl_qps(const JobShape& shape, const NcclJob& settings) {
  const std::uint64_t pairs = all_connection_pairs(shape, settings, false);
  return {.per_nic = capped_product({pairs, settings.qps_per_peer()}),
          .most_per_nic = capped_product({all_connection_pairs(shape, settings, true), settings.qps_per_peer()}),
          .cqs_per_nic = capped_product({pairs, 2})};
}

std::string nccl_formula(const JobShape& shape, const NcclJob& settings) {
  if (shape.other_nodes() == 0) return "0";
  std::vector<std::string> terms;
  if (settings.uses(NcclPattern::Ring)) terms.emplace_back("C/K");
  if (settings.uses(NcclPattern::Tree)) terms.emplace_back(shape.other_nodes() == 1 ? "C/K" : "2 x C/K");
  if (settings.uses(NcclPattern::AllToAll))
    terms.emplace_back(settings.pxn ? "M/K x (N-1) x p" : "M/K x (N-1) x M x p");
  const std::string pairs = terms.size() == 1 ? terms.front() : fmt::format("({})", join(terms, " + "));
  return fmt::format("{} x {}{}", pairs, settings.flush_qp ? "(2q+1)" : "2q",
                     settings.communicators > 1 ? " x communicators" : "");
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
