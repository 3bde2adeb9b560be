#pragma once

#include "report/snapshot_report.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

Status write_snapshot_text(const SnapshotReport& report, const TextStyle& style, const ReportSink& sink);

}  // namespace rdmatop::report
