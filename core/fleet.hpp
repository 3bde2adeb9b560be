#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/finding.hpp"
#include "core/port.hpp"
#include "core/signal.hpp"

/// What the exporters of many hosts said in one window of time.
namespace rdmatop {

/// A warning or worse.
struct FleetFinding {
  Severity severity = Severity::Warning;
  bool active = false;  ///< Still, at the end of the window.
};
using FleetFindings = std::map<FindingId, FleetFinding>;

/// What belongs to a whole device is under its first port. Unknown text is empty.
struct FleetPort {
  std::string device;
  int port = 1;
  PortRole role = PortRole::Data;
  LinkLayer link_layer = LinkLayer::Unknown;
  std::string driver, board, firmware, adaptive_routing;
  std::string switch_name, switch_port;
  std::optional<PortState> inactive;  ///< Its state, unless that is active or unknown.
  bool was_active = false;            ///< Of an inactive port: earlier in the window.
  bool hung = false;
  std::optional<double> link_bits_per_second, mtu;
  std::optional<double> sent_bits_per_second;
  double pausing_share = 0;            ///< Of the time, in which it paused the network.
  std::map<Signal, double> increases;  ///< Of the fault counters that rose, and with them of the packets sent.
  double far_end_errors = 0;
  std::set<std::string> jobs;  ///< In the window.
  bool holds_qps = false;      ///< Of a job, at its end.
  FleetFindings findings;

  double increase_of(Signal signal) const {
    const auto found = increases.find(signal);
    return found == increases.end() ? 0 : found->second;
  }
};

enum class HostData {
  Current,
  Partial,  ///< It was scraped for only a part of the window.
  Stale,    ///< Its exporter answers with an old sample.
  MissedScrape,
  Silent,
  Removed,  ///< It answered until Prometheus stopped asking.
};
constexpr auto enum_names(HostData) {
  return names("current", "partial", "stale", "missed_scrape", "silent", "removed");
}

struct FleetHost {
  std::string name;
  HostData data = HostData::Current;
  std::optional<WallTime> last_seen;  ///< Of a host that no longer answers.
  std::vector<FleetPort> ports;
  FleetFindings findings;      ///< Those that name no device.
  std::set<std::string> jobs;  ///< In the window.

  bool answers() const { return data <= HostData::Stale; }
};

struct Fleet {
  WallTime at;
  Duration window{};
  std::vector<FleetHost> hosts;  ///< In natural order.
  /// The hosts are those of one job, whatever their ports say.
  bool one_job = false;
  std::vector<std::string> notes;  ///< About the data.
};

}  // namespace rdmatop
