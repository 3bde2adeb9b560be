#pragma once

#include "core/device.hpp"

namespace rdmatop::probes {

/// Asks the neighbour of an InfiniBand port who it is, by a directed route of one hop, and then for the counters of its
/// port. Fills in the cable's far end and Far counts, or says there why not. It only sends Get requests.
void query_far_end(const Device& device, const Port& port, Cable& cable);

}  // namespace rdmatop::probes
