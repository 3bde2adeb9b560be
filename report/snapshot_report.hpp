#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analysis/assessment.hpp"
#include "core/result.hpp"
#include "core/snapshot.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

struct SnapshotReport {
  const analysis::Assessment& assessment;
  bool list_qps = false;
  bool replayed = false;
};

/// Takes a report piece by piece: with its QPs, one can run to many megabytes.
using ReportSink = std::function<Status(std::string_view)>;

inline constexpr std::size_t kReportPieceBytes = std::size_t{64} << 10;

Status write_snapshot_text(const SnapshotReport& report, const TextStyle& style, const ReportSink& sink);
/// A line for each read that failed and each blind spot.
std::string unread_text(const Snapshot& snapshot, const TextStyle& style);

Status write_snapshot_json(const SnapshotReport& report, const ReportSink& sink);

/// Only the counter sets that drivers keep for single processes.
std::string counters_json(const Snapshot& snapshot);

/// The counter sets that drivers keep for single processes.
std::string bound_counters_text(const Snapshot& snapshot, const TextStyle& style);

}  // namespace rdmatop::report
