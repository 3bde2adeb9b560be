#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "analysis/assessment.hpp"
#include "analysis/expected_state.hpp"
#include "catalog/thresholds.hpp"

namespace rdmatop::analysis {

struct AnalyzerOptions {
  /// How far back the rules look.
  Duration window = 10s;
  /// For consumers that keep running: a finding stays for a while after its cause has gone, so it does not flicker.
  bool hysteresis = true;
  std::optional<std::uint64_t> max_qp;  ///< Replaces what the devices advertise.
  std::optional<std::uint64_t> expected_devices;
  Thresholds thresholds;
  std::vector<Expectation> expected;
  /// When `rdmatop verify` passed. What the kernel logged or counted before then is over.
  std::optional<WallTime> verified_at;
};

/// Turns a run of Snapshots into Assessments. No I/O and no clock: a replay gives what the live run gave.
class Analyzer {
 public:
  explicit Analyzer(AnalyzerOptions options = {});
  Analyzer(Analyzer&&) noexcept;
  Analyzer& operator=(Analyzer&&) noexcept;
  ~Analyzer();

  /// Snapshots come in order. One from another boot, or from an earlier time, starts the analysis afresh.
  AssessmentPtr update(SnapshotPtr snapshot);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rdmatop::analysis
