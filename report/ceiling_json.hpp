#pragma once

#include "analysis/assessment.hpp"
#include "report/json.hpp"

namespace rdmatop::report {

/// For the *_json.cpp files alone, like json.hpp.
inline Json ceiling_json(const analysis::Ceiling& ceiling) {
  return {{"kind", name_of(ceiling.kind)},
          {"used", ceiling.used},
          {"limit", ceiling.limit},
          {"pid", or_null(ceiling.pid)},
          {"cgroup", or_null(ceiling.cgroup)},
          {"seconds_left", ceiling.time_left ? Json(to_seconds(*ceiling.time_left)) : Json()}};
}

}  // namespace rdmatop::report
