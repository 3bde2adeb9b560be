#pragma once

#include "catalog/causes.hpp"
#include "core/likely_cause.hpp"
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

}  // namespace rdmatop::report
