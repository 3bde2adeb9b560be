#pragma once

#include "analysis/rules/scope.hpp"

/// One pure function for each finding, or for each of its sources. Its row in catalog/symptoms.cpp says in words how it
/// decides.
namespace rdmatop::analysis {

/// Fills in the findings and what was not checked, from the trends.
void apply_rules(Assessment& assessment, const AnalyzerOptions& options);
/// The worst first.
bool comes_before(const Finding& a, const Finding& b);

// Each file ends with the list of its rules.
std::vector<Rule> adapter_rules();
std::vector<Rule> capacity_rules();
std::vector<Rule> transport_rules();
std::vector<Rule> congestion_rules();
std::vector<Rule> link_rules();
std::vector<Rule> cable_rules();
std::vector<Rule> pcie_rules();
std::vector<Rule> settings_rules();
std::vector<Rule> host_rules();
std::vector<Rule> traced_rules();
const std::vector<Rule>& all_rules();

}  // namespace rdmatop::analysis
