#pragma once

#include <string>

#include "analysis/diagnosis.hpp"
#include "exporters/text_style.hpp"

namespace rdmatop::exporters {

std::string doctor_text(const analysis::Diagnosis& diagnosis, const TextStyle& style);
/// Every threshold with its value and meaning.
std::string thresholds_text(const analysis::Thresholds& thresholds, const TextStyle& style);

}  // namespace rdmatop::exporters
