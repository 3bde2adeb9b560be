#pragma once

#include <map>
#include <string>

#include "diagnosis/nics/nic_fault.hpp"

namespace rdmatop::diagnosis {

struct OddOnes {
  std::string usual;  ///< The commonest value; in a tie, the last in natural order.
  std::size_t usual_count = 0;
  NicList odd;
  /// So few that it is no second kind of host, and no upgrade that is under way.
  bool are_few = false;
};

/// `values` are those of NICs that should be alike.
OddOnes find_odd_ones(const NicPlaces& places, const std::map<std::size_t, std::string>& values);

}  // namespace rdmatop::diagnosis
