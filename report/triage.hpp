#pragma once

#include <string>
#include <vector>

#include "catalog/explain.hpp"
#include "report/text_style.hpp"
#include "triage/verdict.hpp"

namespace rdmatop::report {

std::string triage_json(const Verdict& verdict);
std::string explain_json(const std::vector<Explanation>& explanations);

std::string triage_text(const Verdict& verdict, const TextStyle& style);
/// For a ticket. Text from the logs stays text: no link, image, mention or HTML comes of it.
std::string triage_markdown(const Verdict& verdict);
std::string explain_text(const std::vector<Explanation>& explanations, const TextStyle& style);

}  // namespace rdmatop::report
