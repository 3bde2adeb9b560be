#pragma once

#include <string>
#include <vector>

#include "diagnosis/nics/nic_fault.hpp"

namespace rdmatop::diagnosis {

/// NICs that have one symptom, and are too many in one place to have it each for a reason of its own.
struct NicGroup {
  std::string switch_name;  ///< Empty for a rail, and for a switch whose name is unknown.
  std::string device;       ///< Empty if they are on several rails.
  bool whole_rail = false;
  NicList affected;
  NicList all;  ///< With those on the same switch or rail that are not affected.
};

/// `affected` is a part of `among`.
std::vector<NicGroup> find_shared_switches(const NicPlaces& places, const NicList& among, const NicList& affected);

/// `each` follows "each of them".
NicFault switch_fault(const NicPlaces& places, const NicGroup& group, std::string_view each, NicFault fault);

}  // namespace rdmatop::diagnosis
