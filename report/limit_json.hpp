#pragma once

#include "analysis/assessment.hpp"
#include "report/json.hpp"

namespace rdmatop::report {

/// For the *_json.cpp files alone, like json.hpp.
inline Json limit_json(const analysis::Limit& limit) {
  return {{"kind", name_of(limit.kind)},
          {"used", limit.used},
          {"limit", limit.max},
          {"pid", or_null(limit.pid)},
          {"cgroup", or_null(limit.cgroup)},
          {"seconds_left", limit.time_left ? Json(to_seconds(*limit.time_left)) : Json()}};
}

}  // namespace rdmatop::report
