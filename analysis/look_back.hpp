#pragma once

#include <map>
#include <tuple>

#include "analysis/analyzer.hpp"
#include "analysis/episodes.hpp"
#include "core/source.hpp"

namespace rdmatop::analysis {

/// What one process, or kernel module, held on one device at its peak.
struct OwnerPeak {
  std::string device;
  Owner owner;
  std::vector<Limit> limits;  ///< Those that applied to it then, the nearest first.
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

/// The times that the link of a data port went down, other than by being set down.
struct Outages {
  std::string device;
  int port = 1;
  std::uint64_t count = 0;
  WallTime first, last;
};

/// A period of which a recording says nothing, or in which its times cannot be trusted.
struct ReviewGap {
  WallTime from, to;
  std::string why;
};

/// What happened on one host in a period.
struct Review {
  WallTime from, to;
  std::size_t samples = 0;
  AssessmentPtr latest;                   ///< Null with no sample.
  std::vector<Episode> episodes;          ///< One for each subject, the worst first.
  std::vector<OwnerPeak> owners;          ///< Most QPs first.
  std::vector<DevicePeak> devices;        ///< In natural order.
  std::vector<SignalIncrease> increases;  ///< Only signals that rose; by device, port and signal.
  std::vector<Outages> outages;
  std::vector<KernelEvent> kernel_events;  ///< Oldest first; they may be from before `from`.
  std::vector<TraceEvent> traced_events;   ///< Failed verbs, and QP and port events; oldest first.
  std::vector<std::string> warnings;       ///< About samples that could not be read.
  std::vector<ReviewGap> gaps;             ///< Oldest first.
  Duration interval{};                     ///< The usual time between the samples of a recording.
};

/// Sums up Assessments, given in order, in a Review. Of owners that have exited it keeps about the 1,000 largest.
class LookBack {
 public:
  void add(const AssessmentPtr& assessment);
  Review review() const;

 private:
  using OwnerKey = std::tuple<std::string, OwnerKind, int, std::uint64_t, std::string>;

  void add_findings(const Assessment& assessment);
  void add_owners(const DeviceActivity& activity, WallTime now);
  void add_increases(const DeviceActivity& activity, WallTime now);
  void add_outages(const DeviceActivity& activity, WallTime now);
  void add_kernel_events(const Host& host);
  void add_traced_events(const Snapshot& snapshot);
  void forget_small_owners();

  Review review_;
  WallTime previous_events_from_;  ///< The oldest traced event of the sample before.
  EpisodeTracker tracker_;
  std::vector<Episode> cleared_;  ///< One for each subject.
  std::map<OwnerKey, OwnerPeak> owners_;
  std::map<std::string, DevicePeak> devices_;
  std::map<std::tuple<std::string, int, Signal>, SignalIncrease> increases_;
};

/// Whether it is about a limit that was reached, or a verb that was refused.
bool is_limit(FindingId id);
/// The worst first, and then by place.
void sort_episodes(std::vector<Episode>& episodes);

/// For a live run of one window, in which the last sample has the most evidence. Keeps that sample's findings, and the
/// limits that a process reached before it exited.
Review as_of_now(Review review);

/// `Changes` leaves out most samples in which only the times changed. It is far faster, and less exact about when a
/// finding cleared.
enum class Analysed { EverySample, Changes };

/// Analyses a whole recording. Fails only if none of its samples can be read.
Result<Review> look_back(const Recording& recording, AnalyzerOptions options = {},
                         Analysed analysed = Analysed::EverySample);

/// Adds to the gaps the parts of the period asked for that lie before the first sample and after the last.
void add_gaps_at_ends(Review& review, std::optional<WallTime> from, std::optional<WallTime> to);

}  // namespace rdmatop::analysis
