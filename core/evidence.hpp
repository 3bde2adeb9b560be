#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/address_book.hpp"
#include "core/cable.hpp"
#include "core/finding.hpp"
#include "core/result.hpp"
#include "core/signal.hpp"
#include "core/trace.hpp"

namespace rdmatop {

struct TimeWindow {
  WallTime from, to;
};

/// One value, by the time at which it was read.
using Readings = std::map<WallTime, std::uint64_t>;

struct PortReadings {
  Readings active;  ///< 1 or 0.
  std::map<Signal, Readings> totals;
};

/// A verb that tracing saw fail.
struct TracedFailure {
  TimeWindow between;   ///< One moment, unless it is known only from a counter.
  VerbFailure failure;  ///< Its errno is 0 if the source does not keep that.
  std::string process;
};

/// What one device did within a window.
struct DeviceHistory {
  std::map<int, PortReadings> ports;  ///< The counters of the whole device are under 0.
  Readings qps;
  Readings recent_peak_qps;  ///< The most in the minutes before each reading.
  std::optional<std::uint64_t> qp_limit;
  std::vector<TracedFailure> failures;
  /// The samples that had each finding, with its cause if the source knows that. Only warnings and worse.
  std::map<std::pair<FindingId, std::string_view>, std::set<WallTime>> findings;
};

struct HostHistory {
  std::map<std::string, DeviceHistory> devices;  ///< The findings about the host itself are under "".
  std::set<WallTime> samples;
  std::set<WallTime> failed_scrapes;
  /// Where it ends in failed scrapes: whether each other host's exporter still answered then.
  std::map<std::string, bool> others_answered;
  std::string problem;  ///< Why there is no sample, if that is known.
};

/// The active MTU of each NIC whose port is up, by host and then by NIC.
using HostMtus = std::map<std::string, std::map<std::string, std::uint64_t>>;

/// The switch port of each NIC, by host and then by NIC.
using HostFarEnds = std::map<std::string, std::map<std::string, FarEnd>>;

enum class EvidenceKind { Prometheus, Recording };
constexpr auto enum_names(EvidenceKind) { return names("prometheus", "recording"); }

/// Something that knows what the hosts' NICs were doing. An Error is about the whole source, never about one host.
class EvidenceSource {
 public:
  virtual ~EvidenceSource() = default;
  virtual EvidenceKind kind() const = 0;
  /// Adds the owners of `wanted`, and perhaps of other addresses. With no window, as they are lately. Comes first.
  virtual Status add_addresses(const std::vector<std::string>& wanted, const std::optional<TimeWindow>& window,
                               AddressBook& book) = 0;
  /// For a source that knows one host only.
  virtual std::optional<std::string> sole_host() const { return {}; }
  virtual Result<HostHistory> history_of(const std::string& host, const std::optional<TimeWindow>& window) = 0;
  /// From each host's last sample in the window. A host that has none is left out.
  virtual Result<HostMtus> mtus_of(const std::set<std::string>& hosts, const TimeWindow& window) = 0;
  /// Likewise. A NIC with several cables is left out.
  virtual Result<HostFarEnds> far_ends_of(const std::set<std::string>& hosts, const TimeWindow& window) = 0;
};

}  // namespace rdmatop
