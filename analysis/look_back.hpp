#pragma once

#include <map>
#include <tuple>

#include "analysis/analyzer.hpp"
#include "core/source.hpp"

namespace rdmatop::analysis {

/// One finding over time, however often it came and went.
struct Episode {
  /// As it last read at its worst. `since` is when it was first raised, `last_seen` when it last was.
  Finding finding;
  bool cleared = false;
  unsigned times_raised = 0;
};

/// What one process, or kernel module, held on one device when it held most.
struct OwnerPeak {
  std::string device;
  Owner owner;
  std::vector<Limit> limits;  ///< Those above it then, the nearest first.
  WallTime at, first_seen, last_seen;
  bool departed = false;
};

struct DevicePeak {
  std::string device;
  std::uint64_t qps = 0;
  std::optional<std::uint64_t> limit;
  WallTime at;
};

struct SignalIncrease {
  std::string device;
  int port = 1;
  Signal signal = Signal::TxBytes;
  std::uint64_t increase = 0;
  WallTime first, last;  ///< The first and the last sample in which it rose.
};

/// What happened on one host in a stretch of time.
struct Review {
  WallTime from, to;
  std::size_t samples = 0;
  AssessmentPtr latest;                    ///< Null with no sample.
  std::vector<Episode> episodes;           ///< The worst first.
  std::vector<OwnerPeak> owners;           ///< Most QPs first.
  std::vector<DevicePeak> devices;         ///< In natural order.
  std::vector<SignalIncrease> increases;   ///< Only signals that rose; by device, port and signal.
  std::vector<KernelEvent> kernel_events;  ///< Oldest first; they may be from before `from`.
  std::vector<std::string> warnings;       ///< About samples that could not be read.
};

/// Folds Assessments, given in order, into a Review. Of departed owners it keeps the largest thousand or so.
class LookBack {
 public:
  void add(const AssessmentPtr& assessment);
  Review review() const;

 private:
  using Subject = std::tuple<FindingId, std::string, std::optional<int>, std::optional<int>>;
  using OwnerKey = std::tuple<std::string, OwnerKind, int, std::uint64_t, std::string>;

  void add_findings(const Assessment& assessment);
  void add_owners(const DeviceActivity& activity, WallTime now);
  void add_increases(const DeviceActivity& activity, WallTime now);
  void add_kernel_events(const Host& host);
  void forget_small_owners();

  Review review_;
  std::map<Subject, Episode> episodes_;
  std::map<OwnerKey, OwnerPeak> owners_;
  std::map<std::string, DevicePeak> devices_;
  std::map<std::tuple<std::string, int, Signal>, SignalIncrease> increases_;
};

/// For a watch of one window, whose last sample judges on the most evidence: that sample's findings, and the limits
/// that a process reached before it went. Needs a sample.
Review as_of_now(Review review);

/// Analyses a whole recording. Fails only if none of its samples can be read.
Result<Review> look_back(const Recording& recording, AnalyzerOptions options = {});

}  // namespace rdmatop::analysis
