#include "analysis/links/module_levels.hpp"

#include <algorithm>
#include <cmath>

namespace rdmatop::analysis {

double to_dbm(double milliwatts) { return 10 * std::log10(std::max(milliwatts, 1e-4)); }

bool is_dark(double milliwatts) { return milliwatts <= 1e-3; }

std::optional<WeakestLane> weakest_lane(const Light& light, const Thresholds& thresholds) {
  std::optional<WeakestLane> weakest;
  for (std::size_t lane = 0; lane < light.milliwatts.size(); ++lane) {
    const double dbm = to_dbm(light.milliwatts[lane]);
    if (!is_dark(light.milliwatts[lane]) && (!weakest || dbm < weakest->dbm)) weakest = {lane + 1, dbm};
  }
  if (!weakest || !light.limits.low_alarm) return weakest;
  weakest->margin_db = weakest->dbm - to_dbm(*light.limits.low_alarm);
  weakest->weak =
      *weakest->margin_db < thresholds.light_margin_db || weakest->dbm < to_dbm(light.limits.low_warning.value_or(0));
  return weakest;
}

double hot_from(const Module& module, const Thresholds& thresholds) {
  constexpr double kWarningBelowAlarm = 5;  // Our choice.
  const ModuleLimits& limits = module.celsius_limits;
  if (limits.high_warning) return *limits.high_warning;
  return limits.high_alarm ? *limits.high_alarm - kWarningBelowAlarm : thresholds.module_celsius;
}

std::optional<Severity> heat_of(const Module& module, const Thresholds& thresholds) {
  if (!module.celsius || *module.celsius < hot_from(module, thresholds)) return std::nullopt;
  const auto& alarm = module.celsius_limits.high_alarm;
  return alarm && *module.celsius >= *alarm ? Severity::Critical : Severity::Warning;
}

}  // namespace rdmatop::analysis
