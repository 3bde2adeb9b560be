#pragma once

#include "catalog/causes.hpp"
#include "core/finding.hpp"
#include "report/json.hpp"

namespace rdmatop::report {

inline Json causes_json(const std::vector<LikelyCause>& causes) {
  return json_array(causes, [](const LikelyCause& likely) {
    const Cause& cause = cause_named(likely.id);
    return Json{{"id", cause.id},
                {"title", cause.title},
                {"confidence", name_of(likely.confidence)},
                {"site", name_of(cause.site)},
                {"why", likely.why},
                {"action", cause.action},
                {"test", cause.test},
                {"next", likely.next}};
  });
}

inline Json finding_json(const Finding& finding) {
  return {{"id", name_of(finding.id)},
          {"severity", name_of(finding.severity)},
          {"device", or_null(finding.device)},
          {"port", or_null(finding.port)},
          {"pid", or_null(finding.pid)},
          {"fabric_fault", finding.fabric_fault},
          {"drain", finding.drain},
          {"summary", finding.summary},
          {"evidence", finding.evidence},
          {"next", finding.next},
          {"causes", causes_json(finding.causes)}};
}

}  // namespace rdmatop::report
