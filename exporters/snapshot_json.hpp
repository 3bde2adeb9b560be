#pragma once

#include "exporters/snapshot_report.hpp"

namespace rdmatop::exporters {

Status write_snapshot_json(const SnapshotReport& report, const ReportSink& sink);

}  // namespace rdmatop::exporters
