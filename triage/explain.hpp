#pragma once

#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "core/verdict.hpp"

namespace rdmatop::triage {

/// Every meaning of a status, vendor error, event, errno, counter, signal, finding or failure class, given by number
/// or name in any case. Fails, with the nearest name, where there is none.
Result<std::vector<Explanation>> explain(std::string_view word);

}  // namespace rdmatop::triage
