#pragma once

#include <string>

#include "core/snapshot.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

/// The counter sets that drivers keep for single processes.
std::string bound_counters_text(const Snapshot& snapshot, const TextStyle& style);

}  // namespace rdmatop::report
