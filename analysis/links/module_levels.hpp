#pragma once

#include <optional>

#include "catalog/thresholds.hpp"
#include "core/cable.hpp"
#include "core/finding.hpp"

/// A module's readings against its own limits.
namespace rdmatop::analysis {

/// No lower than -40, which stands for no light.
double to_dbm(double milliwatts);
/// No link runs on so little light, so on a link that is up, such a lane is not in use.
bool is_dark(double milliwatts);

struct WeakestLane {
  std::size_t lane = 0;  ///< From 1, as on a module's data sheet and in ethtool.
  double dbm = 0;
  std::optional<double> margin_db;  ///< Above the low alarm.
  bool weak = false;
};

/// Of the lanes that are not dark.
std::optional<WeakestLane> weakest_lane(const Light& light, const Thresholds& thresholds);

/// The temperature from which a module is too hot.
double hot_from(const Module& module, const Thresholds& thresholds);
/// Nothing for a module that is not too hot.
std::optional<Severity> heat_of(const Module& module, const Thresholds& thresholds);

}  // namespace rdmatop::analysis
