#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/plan/job_shape.hpp"
#include "core/named_enum.hpp"

/// The QPs that NCCL's InfiniBand transport creates. Derived from its source, not measured.
namespace rdmatop::analysis {

enum class NcclPattern { Ring, Tree, AllToAll };
constexpr auto enum_names(NcclPattern) { return names("ring", "tree", "alltoall"); }

inline constexpr std::string_view kNcclBasis = "derived from NCCL's source, not measured";
inline constexpr std::string_view kNcclHasNoXrc =
    "NCCL cannot use XRC: it carries data over RC only, and no setting changes that.";

/// The defaults are what NCCL picks at scale with GPUDirect, but for PXN, whose saving cannot be relied on.
struct NcclJob {
  std::vector<NcclPattern> patterns;     ///< Each communicator connects for all of these.
  std::uint64_t qps_per_connection = 1;  ///< NCCL_IB_QPS_PER_CONNECTION
  std::uint64_t channels = 16;           ///< "coll channels" in NCCL's log.
  std::uint64_t channels_per_peer = 1;   ///< "p2p channels per peer" in NCCL's log.
  std::uint64_t communicators = 1;
  bool flush_qp = true;  ///< The loopback QP of each receiving end, made where GPUDirect is available.
  bool pxn = false;      ///< Count on the ranks of a node sharing their all-to-all connections in full.

  bool uses(NcclPattern pattern) const;
  /// For one connection each way.
  std::uint64_t qps_per_peer() const;
};

/// On the busiest NIC. Counts stop at kUncountable.
struct NcclQps {
  std::uint64_t per_nic = 0;
  std::uint64_t most_per_nic = 0;  ///< With three neighbours in every tree, and nothing shared through PXN.
  std::uint64_t cqs_per_nic = 0;
};

NcclQps nccl_qps(const JobShape& shape, const NcclJob& settings);
/// How NcclQps::per_nic comes about, in the letters of docs/transports.md.
std::string nccl_formula(const JobShape& shape, const NcclJob& settings);

/// Only a certain saving is ever recommended.
enum class SavingKind { Certain, BestCase, Risky };
constexpr auto enum_names(SavingKind) { return names("certain", "best_case", "risky"); }

/// One change to a job, and what it does alone.
struct NcclSaving {
  std::string setting;
  std::uint64_t qps_saved = 0;  ///< On the busiest NIC.
  std::uint64_t qps_per_nic = 0;
  std::string cost;
  SavingKind kind = SavingKind::Certain;
};

/// The changes that save anything, the greatest saving first.
std::vector<NcclSaving> nccl_savings(const JobShape& shape, const NcclJob& settings);
/// The settings with every certain one of nccl_savings() applied.
NcclJob with_certain_savings(NcclJob settings);

}  // namespace rdmatop::analysis
