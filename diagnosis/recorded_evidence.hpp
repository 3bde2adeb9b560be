#pragma once

#include <functional>
#include <memory>

#include "analysis/analyzer.hpp"
#include "core/evidence.hpp"
#include "core/source.hpp"

namespace rdmatop::diagnosis {

/// Gives the part of a recording that lies in a window; with no window, all of it.
using OpenRecording = std::function<Result<std::shared_ptr<const Recording>>(const std::optional<TimeWindow>&)>;

std::unique_ptr<EvidenceSource> recorded_evidence(OpenRecording open, const analysis::AnalyzerOptions& options);

}  // namespace rdmatop::diagnosis
