#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "core/probe_result.hpp"
#include "core/result.hpp"
#include "core/snapshot.hpp"

namespace rdmatop {

/// On mlx5 each listed QP costs a firmware command, so the default is none.
enum class QpListing {
  None,
  Sweep,  ///< Repeated passes, within Demand::qp_queries_per_second.
  Exact,  ///< The whole list at once, at full speed; then kept fresh by a sweep, if there is a budget.
};

struct QpKey {
  std::string device;
  std::uint32_t qpn = 0;
  int port = 1;

  bool operator==(const QpKey&) const = default;
};

/// For consumers that keep running. Modules and registers are slow to read.
inline constexpr Duration kDefaultCablePeriod = 5min;

/// What a consumer is looking at. A live Source reads that and no more.
struct Demand {
  Duration interval = 1s;
  /// Where set, the counters that cost firmware commands are read only this often, except on `watched_devices`.
  std::optional<Duration> quiet_interval;
  std::set<std::string> watched_devices;
  /// Read the slow-moving counters for every Snapshot, not on their slower cycle.
  bool every_counter = false;
  /// Mapping counts and NCCL settings of the owners. Reading them briefly takes each process's memory lock.
  bool process_limits = false;
  /// The kernel log, the PCIe path, ACS and GPUDirect.
  bool host_checks = false;
  /// How often each port's cable is read, besides after a link event. Never where unset.
  std::optional<Duration> cable_period;
  QpListing qp_listing = QpListing::None;
  unsigned qp_queries_per_second = 0;  ///< For each device.
  std::string qp_device;               ///< List only this device's QPs; empty for all.
  std::vector<QpKey> watched_qps;      ///< Read for every Snapshot, into Device::watched_qps.

  bool operator==(const Demand&) const = default;
};

/// Stored Snapshots in time order, each decoded when it is asked for.
class Recording {
 public:
  virtual ~Recording() = default;
  /// At least 1.
  virtual std::size_t size() const = 0;
  virtual WallTime time_at(std::size_t index) const = 0;
  /// Whether it is known, without decoding, that only the times differ from the Snapshot before.
  virtual bool repeats(std::size_t /*index*/) const { return false; }
  /// Safe to call from several threads.
  virtual Result<SnapshotPtr> at(std::size_t index) const = 0;
};

/// Publishes Snapshots, live or replayed. Every method may be called from any thread.
class Source {
 public:
  virtual ~Source() = default;
  /// The oldest Snapshot not yet taken, or null after `timeout`. A consumer that lags far behind loses the oldest.
  virtual SnapshotPtr next(Duration timeout) = 0;
  /// Takes effect with the next Snapshot; a change to the QPs asked for makes that come sooner.
  virtual void set_demand(const Demand& demand) = 0;
  /// Starts a probe in the background; its results come in Snapshot::probes.
  virtual Status request_probe(const ProbeRequest& request) = 0;
  /// True once a replay has given its last Snapshot.
  virtual bool ended() const { return false; }
  /// What is being replayed, for consumers that seek. Null when live.
  virtual const Recording* recording() const { return nullptr; }
};

}  // namespace rdmatop
