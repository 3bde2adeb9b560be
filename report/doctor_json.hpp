#pragma once

#include <string>

#include "analysis/doctor_report.hpp"

namespace rdmatop::report {

std::string doctor_json(const analysis::DoctorReport& doctor);
std::string thresholds_json(const Thresholds& thresholds);

}  // namespace rdmatop::report
