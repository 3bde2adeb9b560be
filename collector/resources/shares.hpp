#pragma once

#include <cstdint>
#include <vector>

#include "collector/resources/owners.hpp"

/// Who holds how much of a device. The Owners carry a PID, but nothing else about their process yet.
namespace rdmatop::collector {

/// The device's QP total, as read before and after its objects were listed.
struct QpTotal {
  std::uint64_t least = 0, most = 0;
};

/// QPs for each PD without asking for any QP: its use count, less the MRs and SRQs that use it too.
std::uint64_t estimated_qps(const Inventory& inventory);

std::vector<Owner> estimate_owners(const Inventory& inventory, OwnerResolver& resolver, QpTotal total);
/// `qps` have been resolved, and are all that the device has.
std::vector<Owner> count_owners(const Inventory& inventory, OwnerResolver& resolver, const std::vector<Qp>& qps);

}  // namespace rdmatop::collector
