#pragma once

#include <string>

#include "exporters/snapshot_report.hpp"

namespace rdmatop::exporters {

Status write_snapshot_json(const SnapshotReport& report, const ReportSink& sink);

/// Only the counter sets that drivers keep for single processes.
std::string counters_json(const Snapshot& snapshot);

}  // namespace rdmatop::exporters
