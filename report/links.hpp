#pragma once

#include <string>
#include <vector>

#include "analysis/analyzer.hpp"
#include "report/text_style.hpp"

/// What `rdmatop links` prints.
namespace rdmatop::report {

struct LinksReport {
  const analysis::Assessment& assessment;
  const Thresholds& thresholds;

  /// Those about a link, the worst first.
  std::vector<Finding> findings() const;
};

std::string links_text(const LinksReport& links, const TextStyle& style);
std::string links_json(const LinksReport& links);

}  // namespace rdmatop::report
