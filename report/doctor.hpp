#pragma once

#include <string>

#include "analysis/doctor_report.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

std::string doctor_json(const analysis::DoctorReport& doctor);
std::string thresholds_json(const Thresholds& thresholds);

std::string doctor_text(const analysis::DoctorReport& doctor, const TextStyle& style);
/// One page, for a ticket. `version` is that of rdmatop.
std::string doctor_markdown(const analysis::DoctorReport& doctor, const Thresholds& thresholds,
                            std::string_view version);
/// "1 critical finding, 2 notes"
std::string finding_counts(const analysis::Review& review);
/// One line for each reason and set of devices, so that eight identical NICs take no more room than one.
std::vector<std::string> not_checked_lines(const analysis::Assessment& assessment);
/// "MT4129, board MT_0000000838, firmware 28.39.1002, driver mlx5"
std::string describe_model(const Device& device);
/// Every threshold with its value and meaning.
std::string thresholds_text(const Thresholds& thresholds, const TextStyle& style);

}  // namespace rdmatop::report
