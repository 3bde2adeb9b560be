#pragma once

#include <vector>

#include "analysis/look_back.hpp"
#include "probes/probe_report.hpp"
#include "report/verify.hpp"

namespace rdmatop::cli {

/// The checks of `rdmatop verify`, from the rounds of its probes and from what was watched meanwhile.
std::vector<report::VerifyCheck> verify_checks(const analysis::Review& review, const analysis::AnalyzerOptions& options,
                                               const std::vector<ProbeReport>& rounds);

}  // namespace rdmatop::cli
