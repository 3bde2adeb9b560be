#pragma once

#include <string>

#include "analysis/doctor_report.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

std::string doctor_json(const analysis::DoctorReport& doctor);
std::string thresholds_json(const Thresholds& thresholds);

std::string doctor_text(const analysis::DoctorReport& doctor, const TextStyle& style);
/// Every threshold with its value and meaning.
std::string thresholds_text(const Thresholds& thresholds, const TextStyle& style);

}  // namespace rdmatop::report
