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
  std::vector<std::string> details;
};

/// Every meaning of a code, counter, metric or id, given by number or by name in any case.
/// Fails, with the nearest name, where there is none.
Result<std::vector<Explanation>> explain(std::string_view word);

}  // namespace rdmatop
