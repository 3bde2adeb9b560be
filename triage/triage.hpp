#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "catalog/thresholds.hpp"
#include "core/evidence.hpp"
#include "triage/log_summary.hpp"
#include "triage/verdict.hpp"

namespace rdmatop::triage {

struct TriageOptions {
  AddressBook addresses;
  Thresholds thresholds;
  std::optional<WallTime> at;  ///< When the job failed, in place of what the logs say.
  std::vector<std::unique_ptr<EvidenceSource>> sources;
};

/// Fails only where the logs hold no line of NCCL or RDMA. A source that fails is noted in the Verdict.
Result<Verdict> judge(const LogSummary& logs, const TriageOptions& options = {});

}  // namespace rdmatop::triage
