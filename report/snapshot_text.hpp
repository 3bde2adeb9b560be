#pragma once

#include "report/snapshot_report.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

Status write_snapshot_text(const SnapshotReport& report, const TextStyle& style, const ReportSink& sink);
/// A line for each read that failed and each blind spot.
std::string unread_text(const Snapshot& snapshot, const TextStyle& style);

}  // namespace rdmatop::report
