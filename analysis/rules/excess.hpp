#pragma once

#include <algorithm>

#include "analysis/rules/scope.hpp"

/// Judging a count of events against the traffic that it came with, and against the sibling ports.
namespace rdmatop::analysis {

/// Events on one port, and the packets that went the same way in the same time.
struct EventCount {
  std::uint64_t events = 0;
  double packets = 0;

  /// Without traffic, each event counts in full.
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
  std::vector<std::string> comparison(std::string_view suspect = "its own path or peer") const;
};

using Measure = EventCount (*)(const PortActivity&);

/// Set when the port has at least `min_events` and `min_ratio`; a lower ratio is enough where it is the only such port.
std::optional<Excess> excess(const PortScope& at, Measure measure, double min_events, double min_ratio);

}  // namespace rdmatop::analysis
