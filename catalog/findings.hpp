#pragma once

#include <string_view>

#include "core/finding.hpp"

namespace rdmatop {

/// A row of the one table of findings.
struct FindingInfo {
  FindingId id;
  std::string_view title;    ///< A few words.
  std::string_view meaning;  ///< A sentence or two.
  std::string_view advice;   ///< What to do, in general.
};

const FindingInfo& info_of(FindingId id);

}  // namespace rdmatop
