#pragma once

#include "analysis/assessment.hpp"

namespace rdmatop::analysis {

/// Fills a port's signals, pauses and retransmit rate from its counters.
void derive_signals(PortActivity& port);

/// Whether the port's Retransmits are only those that its NAK and timeout counters leave out.
bool retransmits_are_exclusive(const PortActivity& port);

}  // namespace rdmatop::analysis
