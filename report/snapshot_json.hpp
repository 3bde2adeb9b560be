#pragma once

#include <string>

#include "report/snapshot_report.hpp"

namespace rdmatop::report {

Status write_snapshot_json(const SnapshotReport& report, const ReportSink& sink);

/// Only the counter sets that drivers keep for single processes.
std::string counters_json(const Snapshot& snapshot);

}  // namespace rdmatop::report
