#pragma once

#include "exporters/snapshot_report.hpp"
#include "exporters/text_style.hpp"

namespace rdmatop::exporters {

Status write_snapshot_text(const SnapshotReport& report, const TextStyle& style, const ReportSink& sink);

}  // namespace rdmatop::exporters
