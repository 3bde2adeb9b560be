#pragma once

#include <functional>
#include <string_view>

#include "analysis/assessment.hpp"
#include "core/result.hpp"

namespace rdmatop::report {

struct SnapshotReport {
  const analysis::Assessment& assessment;
  bool list_qps = false;
  bool replayed = false;
};

/// Takes a report piece by piece: with its QPs, one can run to many megabytes.
using ReportSink = std::function<Status(std::string_view)>;

inline constexpr std::size_t kReportPieceBytes = std::size_t{64} << 10;

}  // namespace rdmatop::report
