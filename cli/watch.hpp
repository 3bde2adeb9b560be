#pragma once

#include <functional>

#include "analysis/look_back.hpp"
#include "cli/command.hpp"
#include "collector/sampler.hpp"

/// Watching this host for one window, as `doctor`, `links` and `bundle` do.
namespace rdmatop::cli {

inline constexpr unsigned kDoctorQpBudget = 1000;

struct Watch {
  analysis::AnalyzerOptions analysis;  ///< Its window is how long to watch.
  unsigned qp_budget = 0;
  Duration wait_for_cables{};  ///< How much longer, for cables that have not been read twice by then.
  std::function<Status(const SnapshotPtr&)> on_sample;
  std::function<bool()> goes_on;  ///< Where set, the watch lasts until this is false, and at least for its window.
};

Result<analysis::Review> watch_host(const CommonOptions& common, const Watch& watch, collector::SamplerJobs jobs);

}  // namespace rdmatop::cli
