#pragma once

#include <string>

#include "analysis/diagnosis.hpp"

namespace rdmatop::exporters {

std::string doctor_json(const analysis::Diagnosis& diagnosis);
std::string thresholds_json(const analysis::Thresholds& thresholds);

}  // namespace rdmatop::exporters
