#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/named_enum.hpp"

namespace rdmatop {

/// High: direct evidence, and no rival. Medium: the best explanation. Low: one of several.
enum class Confidence { Low, Medium, High };
constexpr auto enum_names(Confidence) { return names("low", "medium", "high"); }

/// A row of the table of causes, applied to one symptom in one place.
struct LikelyCause {
  std::string_view id;
  Confidence confidence = Confidence::Low;
  std::string why;
  std::vector<std::string> next;
};

}  // namespace rdmatop
