#pragma once

#include <cstdint>
#include <functional>

#include "analysis/assessment.hpp"

namespace rdmatop::analysis {

/// Fills a port's signals, pauses, recovery events and link errors from its counters.
void derive_signals(PortActivity& port);

struct LinkErrorCounts {
  std::uint64_t local = 0;    ///< Damaged on the port's own link.
  std::uint64_t damaged = 0;  ///< Damaged anywhere on the path. Includes `local`.
  std::uint64_t serious = 0;  ///< The link retrained, or passed its own error limit.
};
/// `count` gives a signal's events in the period of interest.
LinkErrorCounts count_link_errors(const std::function<std::uint64_t(Signal)>& count);

/// Whether the port's Retransmits are only those that its NAK and timeout counters leave out.
bool retransmits_are_exclusive(const PortActivity& port);

}  // namespace rdmatop::analysis
