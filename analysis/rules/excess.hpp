#pragma once

#include <algorithm>

#include "analysis/rules/scope.hpp"

/// Judging a count of events against the traffic that it came with, and against the sibling ports.
namespace rdmatop::analysis {

/// Events on one port, and the packets that went the same way in the same time.
struct EventCount {
  std::uint64_t events = 0;
  double packets = 0;

  /// With no traffic to excuse them, each event counts in full.
  double ratio() const { return static_cast<double>(events) / std::max(packets, 1.0); }
};

/// The increase of `signals` together, less that of `explained_by`, against the packets sent or received.
EventCount count_events(const PortActivity& port, Side side, std::initializer_list<Signal> signals,
                        std::initializer_list<Signal> explained_by = {});

struct Excess : EventCount {
  std::size_t busy_siblings = 0;
  std::size_t affected_siblings = 0;

  /// "1 for every 63 packets sent"
  std::string frequency(Side side) const;
  /// What the siblings say about where the fault lies. Nothing without busy ones.
  std::vector<std::string> comparison() const;
};

using Measure = EventCount (*)(const PortActivity&);

/// Set when the port has at least `least_events` and `least_ratio`; a lower ratio will do where it is the odd one out.
std::optional<Excess> excess(const PortScope& at, Measure measure, double least_events, double least_ratio);

}  // namespace rdmatop::analysis
