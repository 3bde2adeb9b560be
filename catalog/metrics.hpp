#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/signals.hpp"

namespace rdmatop {

enum class MetricType { Gauge, Counter, Histogram };
constexpr auto enum_names(MetricType) { return names("gauge", "counter", "histogram"); }

struct MetricSpec {
  std::string name;
  MetricType type = MetricType::Gauge;
  std::string_view labels;  ///< Names, separated by spaces.
  std::string help;
};

/// The metrics that do not come from the table of signals.
enum class Metric {
  BuildInfo,
  HostInfo,
  SampleTime,
  Devices,
  Finding,
  Blindspot,
  SourceSuccess,
  SourceDuration,
  SourceLastSuccess,
  HistoryBytes,
  HistoryDroppedSamples,
  LogDroppedLines,
  DeviceInfo,
  DeviceStale,
  PortInfo,
  PortAddress,
  PortState,
  PortPhysicalState,
  PortRate,
  PortMtu,
  PortRecoveryEvents,
  PortLinkErrors,
  PortPause,
  PortRaw,
  PortRawValue,
  PortSaturated,
  FarEndInfo,
  FarEndErrors,
  XmitWait,
  BitErrorRatio,
  FecWorstBin,
  ModuleInfo,
  ModuleTemperature,
  ModuleLight,
  ModuleLightMargin,
  PcieBandwidth,
  PcieErrors,
  DeviceRaw,
  DeviceRawValue,
  RawOmitted,
  ResourceUsed,
  ResourceLimit,
  ResourcePeak,
  LimitUsed,
  LimitTimeLeft,
  QpCreateErrors,
  QpsAtRefusal,
  DevxQps,
  FirmwareErrors,
  FirmwarePages,
  FirmwarePageErrors,
  VerbFailures,
  TraceLost,
  OwnerQps,
  OwnerMrBytes,
  OwnersExact,
  JobQps,
  JobInfo,
  Qps,
  SweepCoverage,
  SweepAge,
  AdaptiveRouting,
  RegisterField,
  ProbeSuccess,
  ProbeFailure,
  ProbeUnsupported,
  ProbeRuns,
  ProbeFailures,
  ProbeLatency,
};

const MetricSpec& spec_of(Metric metric);
inline const std::string& metric_name(Metric metric) { return spec_of(metric).name; }
/// A signal's port metric. Null for those that a Metric covers: the pause times and QP creation errors.
const MetricSpec* spec_of(Signal signal);

/// The rows of every Metric.
std::vector<const MetricSpec*> metric_table();

/// Every metric, as a Markdown table.
std::string describe_metrics();

}  // namespace rdmatop
