#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/counter_table.hpp"
#include "core/finding.hpp"
#include "core/snapshot.hpp"

namespace rdmatop::analysis {

/// How a counter, or all the counters of one signal, moved. In the signal's unit: data words are bytes here.
struct Trend {
  /// Carried on past a wrap; starts again after a reset. Unknown where there is no reading.
  std::optional<std::uint64_t> total;
  /// Between the last two readings. Unknown before the second, across a reset, and when saturated or stale.
  std::optional<double> per_second;
  bool saturated = false;
  /// The increase over the rules' window, which took `recent_span`. Unknown before the second reading.
  std::optional<std::uint64_t> recent;
  Duration recent_span{};
  Duration moving_span{};  ///< The part of `recent_span` in which it rose.
  std::uint64_t step = 0;  ///< The increase since the Assessment before.
};

struct CounterTrend {
  const Counter* counter = nullptr;  ///< Points into the Assessment's Snapshot.
  CounterMatch match;
  Trend trend;
  bool ever_read = false;  ///< It has had a value, if perhaps not now.
};

/// Time spent paused. `Trend` is in microseconds; `share` is from 0 to 1.
struct PauseTrend {
  Signal signal = Signal::RxPauseTime;  ///< Rx: the network paused us. Tx: we paused the network.
  std::optional<int> priority;          ///< None for link-wide pause.
  Trend trend;
  std::optional<double> share;         ///< For a bond, that of its most paused member.
  std::optional<double> recent_share;  ///< Over the rules' window.
};

/// The counters of a set of QPs that someone bound.
struct BoundActivity {
  const BoundCounters* set = nullptr;
  std::vector<CounterTrend> counters;
};

/// Symbol errors of the last hour, since the link came up.
struct SteadyErrors {
  std::uint64_t errors = 0;
  std::size_t times = 0;  ///< A burst counts once.
  Duration span{};        ///< Since the first of them.
};

/// A cable, and what changed between its last two readings.
struct CableActivity {
  const Cable* cable = nullptr;
  Duration span{};  ///< 0 before the second reading, and where the link went down between the two.
  CableCounts rise;
  std::optional<double> raw_ber, effective_ber;
  std::optional<double> lowest_raw_ber;  ///< Of the earlier readings since the link came up.
};

/// What a link has done while it was watched.
struct LinkHistory {
  std::uint64_t downs = 0;           ///< In the rules' window, by whichever of its counters and states saw most.
  std::uint64_t ups = 0;             ///< Likewise.
  std::uint64_t recent_downs = 0;    ///< In the longer window of Thresholds::flap_seconds.
  std::uint64_t new_outages = 0;     ///< Times that it went down since the Assessment before.
  bool came_back = false;            ///< It went down in the window, and is known to have been up again since.
  std::optional<Duration> down_for;  ///< Where it was seen to go down, and still is.
  std::optional<std::uint64_t> best_rate_bits_per_second;
  SteadyErrors steady;
};

/// Events that several signals count together.
struct CombinedCount {
  /// From the counters' totals. It falls when one of them is reset. Unknown if the port has none of them.
  std::optional<std::uint64_t> lifetime;
  std::uint64_t step = 0;         ///< The increase since the Assessment before.
  std::uint64_t since_start = 0;  ///< The sum of all steps, which never falls.
};

struct PortActivity {
  const Port* port = nullptr;
  std::vector<CounterTrend> counters;  ///< In the order of Port::counters.
  std::array<Trend, kEnumNames<Signal>.size()> signals;
  std::vector<PauseTrend> pauses;
  /// The driver counts no bytes, so TxBytes and RxBytes are the netdev's, and must be labelled as such.
  bool bytes_from_netdev = false;
  /// Recovery events of every cause as one figure, without counting an event twice. Events, not lost packets.
  std::optional<double> retransmits_per_second;
  CombinedCount recovery_events;  ///< The events of `retransmits_per_second`.
  CombinedCount link_errors;      ///< LinkErrorCounts::damaged plus serious.
  /// Completion errors in the window, flushes aside, that came while a process was giving up its QPs and MRs.
  std::uint64_t failures_in_teardown = 0;
  LinkHistory link;
  std::vector<BoundActivity> bound;   ///< In the order of Port::bound_counters.
  std::vector<CableActivity> cables;  ///< In the order of Port::cables().

  const Trend& operator[](Signal signal) const { return signals[static_cast<std::size_t>(signal)]; }
};

enum class LimitKind { Device, CgroupObjects, CgroupHandles, Memlock, MapCount };
constexpr auto enum_names(LimitKind) {
  return names("device", "cgroup_objects", "cgroup_handles", "memlock", "map_count");
}

/// Something that will stop QP creation, in its own unit: QPs, verbs objects, contexts, bytes or mappings.
struct Limit {
  LimitKind kind = LimitKind::Device;
  std::uint64_t used = 0;
  std::uint64_t max = 0;
  std::optional<int> pid;  ///< The process that it applies to; for a cgroup, its largest owner.
  std::string cgroup;
  std::optional<Duration> time_left;  ///< Only while use is growing steadily.

  double share() const { return max == 0 ? 1 : static_cast<double>(used) / static_cast<double>(max); }
};

struct OwnerActivity {
  const Owner* owner = nullptr;
  std::optional<double> qps_per_second;  ///< Recent growth; 0 for a steady owner.
  std::uint64_t peak_qps = 0;
  Duration growing_for{};
};

/// The AER counts that rose, of the NIC or of one bridge above it.
struct AerActivity {
  std::string address;
  std::optional<WallTime> fatal_at, nonfatal_at;
  std::uint64_t corrected = 0;  ///< In `corrected_span`, about the last minute.
  Duration corrected_span{};
};

struct DeviceActivity {
  const Device* device = nullptr;
  std::vector<PortActivity> ports;     ///< In the order of Device::ports.
  std::vector<CounterTrend> counters;  ///< In the order of Device::counters.
  std::vector<OwnerActivity> owners;   ///< In the order of Device::owners.
  std::vector<Limit> limits;           ///< The nearest first.
  std::optional<double> qps_per_second;
  Duration growing_for{};
  /// The highest use of each ResourceKind in the last minutes, since a spike falls between scrapes.
  std::array<std::optional<std::uint64_t>, kEnumNames<ResourceKind>.size()> recent_peak;
  /// Increases of FirmwareHealth's counts over the rules' window.
  std::uint64_t create_qp_failures = 0, page_allocation_failures = 0;
  /// The traced QPs that were first seen in the error state within the last two windows.
  std::set<std::uint32_t> newly_failed_qps;
  std::vector<AerActivity> aer;
  bool in_teardown = false;  ///< A process is giving up its QPs and MRs, or has just done so.
};

/// A rule that could not be applied, and why. It is not evidence of health.
struct NotChecked {
  FindingId id = FindingId::LimitedVisibility;
  std::string device;
  std::string reason;
};

/// A device that was here and is not.
struct VanishedDevice {
  std::string name;
  std::optional<PciFunction> pci;
  WallTime last_seen;
  bool may_leave = false;  ///< A VF or SF that comes and goes as a matter of course.
};

/// What is known of when a health reporter last counted an error.
struct ReporterHistory {
  const HealthReporter* reporter = nullptr;
  WallTime first_seen;
  std::optional<WallTime> rose_at;  ///< Where its count rose while it was watched.
};

/// A Snapshot with its rates, limits and findings. Every command shows this.
struct Assessment {
  SnapshotPtr snapshot;
  std::vector<DeviceActivity> devices;  ///< In the order of Snapshot::devices.
  std::vector<Finding> findings;        ///< The worst first.
  std::vector<NotChecked> not_checked;
  std::vector<VanishedDevice> vanished;
  std::vector<ReporterHistory> health;  ///< In the order of Host::health.
};

using AssessmentPtr = std::shared_ptr<const Assessment>;

}  // namespace rdmatop::analysis
