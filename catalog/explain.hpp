#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace rdmatop {

/// One meaning of a word given to `rdmatop explain`.
struct Explanation {
  std::string kind;  ///< "status", "vendor_error", "counter", ...
  std::string name;
  std::string title;
  std::string meaning;
  std::string advice;
};

/// Every meaning of a status, vendor error, event, errno, counter, signal, finding or failure class, given by number
/// or name in any case. Fails, with the nearest name, where there is none.
Result<std::vector<Explanation>> explain(std::string_view word);

}  // namespace rdmatop
