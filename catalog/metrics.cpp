#include "catalog/metrics.hpp"

#include <fmt/format.h>

#include <map>

#include "core/text.hpp"

namespace rdmatop {
namespace {

constexpr MetricType kGauge = MetricType::Gauge;
constexpr MetricType kCounter = MetricType::Counter;
constexpr MetricType kHistogram = MetricType::Histogram;

const std::map<Metric, MetricSpec> kMetrics = {
    {Metric::BuildInfo, {"rdma_exporter_build_info", kGauge, "version commit", "The version of rdmatop; always 1."}},
    {Metric::HostInfo,
     {"rdma_host_info", kGauge, "hostname kernel", "The host's own name, as job logs print it; always 1."}},
    {Metric::SampleTime, {"rdma_sample_timestamp_seconds", kGauge, "", "When the sample on this page was taken."}},
    {Metric::Devices,
     {"rdma_devices", kGauge, "",
      "NICs seen, after --device and --exclude. Not the host's VFs and SFs, SMI devices or management functions."}},
    {Metric::Finding,
     {"rdma_finding", kGauge, "id severity device port pid",
      "1 while a finding is active; rdmatop doctor gives its evidence."}},
    {Metric::Blindspot,
     {"rdma_blindspot_info", kGauge, "kind", "Something that rdmatop cannot read on this host; always 1."}},
    {Metric::SourceSuccess,
     {"rdma_source_success", kGauge, "source device", "1 if the latest read of a source worked, else 0."}},
    {Metric::SourceDuration,
     {"rdma_source_duration_seconds", kGauge, "source device", "How long the latest read of a source took."}},
    {Metric::SourceLastSuccess,
     {"rdma_source_last_success_timestamp_seconds", kGauge, "source device",
      "When a source was last read without error."}},
    {Metric::HistoryBytes, {"rdma_history_bytes", kGauge, "", "The size of the --history folder's recordings."}},
    {Metric::HistoryDroppedSamples,
     {"rdma_history_dropped_samples_total", kCounter, "", "Samples left out of the history by a full or hung disk."}},
    {Metric::LogDroppedLines,
     {"rdma_log_dropped_lines_total", kCounter, "", "Lines that were dropped because standard error was blocked."}},
    {Metric::DeviceInfo,
     {"rdma_device_info", kGauge,
      "device driver firmware board_id hca_type node_guid pci_address parent_pci_address function numa_node",
      "A device's driver, firmware and PCI address; always 1."}},
    {Metric::DeviceStale,
     {"rdma_device_stale", kGauge, "device",
      "1 while a read of the device hangs; the metrics from that read are left out."}},
    {Metric::PortInfo,
     {"rdma_port_info", kGauge, "device port link_layer netdev lid speed pfc_priorities role",
      "A port's link layer, interface, speed and role; always 1."}},
    {Metric::PortAddress,
     {"rdma_port_address_info", kGauge, "device port gid address",
      "A GID of the port, and the same as an IP address; always 1."}},
    {Metric::PortState,
     {"rdma_port_state", kGauge, "device port",
      "The logical state: 1 down, 2 init, 3 armed, 4 active, 5 active defer."}},
    {Metric::PortPhysicalState,
     {"rdma_port_physical_state", kGauge, "device port",
      "The physical state: 1 sleep, 2 polling, 3 disabled, 4 training, 5 link up, 6 error recovery, 7 test."}},
    {Metric::PortRate,
     {"rdma_port_rate_bytes_per_second", kGauge, "device port",
      "The link rate in each direction; for a bond, the sum of the members that are up."}},
    {Metric::PortMtu, {"rdma_port_mtu_bytes", kGauge, "device port", "The active RDMA MTU."}},
    {Metric::PortRecoveryEvents,
     {"rdma_port_recovery_events_total", kCounter, "device port",
      "Retransmit events of every cause, each counted once, as in the live view."}},
    {Metric::PortLinkErrors,
     {"rdma_port_link_errors_total", kCounter, "device port",
      "Damaged packets, each counted once, plus link recoveries and integrity errors."}},
    {Metric::PortPause,
     {metric_name(Signal::RxPauseTime), kCounter, "device port direction priority",
      "Time paused by PFC or link-wide pause. rx: the network paused us; tx: we paused the network."}},
    {Metric::PortRaw,
     {"rdma_port_raw_total", kCounter, "device port group counter member",
      "A counter under the driver's own name and in its own unit, extended past a wrap."}},
    {Metric::PortRawValue,
     {"rdma_port_raw_value", kGauge, "device port group counter member",
      "A port's driver value that can go up and down."}},
    {Metric::PortSaturated,
     {"rdma_port_saturated", kGauge, "device port group counter member",
      "1 for a counter that is stuck at its maximum and no longer counts."}},
    {Metric::FarEndInfo,
     {"rdma_port_far_end_info", kGauge, "device port member switch switch_port",
      "The switch port at the other end of the cable, kept while the link is down; always 1."}},
    {Metric::FarEndErrors,
     {"rdma_port_far_end_errors_total", kCounter, "device port member",
      "Symbol or receive errors at the InfiniBand switch port, whichever are more. They are in what we send."}},
    {Metric::XmitWait,
     {"rdma_port_xmit_wait_ticks_total", kCounter, "device port member end",
      "The 64-bit port_xmit_wait of our own port (local) and of the switch port (remote)."}},
    {Metric::BitErrorRatio,
     {"rdma_port_bit_error_ratio", kGauge, "device port member stage",
      "Between the last two readings of the cable: before FEC (raw) and after it (effective)."}},
    {Metric::FecWorstBin,
     {"rdma_port_fec_worst_bin", kGauge, "device port member",
      "The most symbols that FEC corrected in one codeword, between the same two readings."}},
    {Metric::ModuleInfo,
     {"rdma_module_info", kGauge, "device port member vendor part serial", "The module in a port; always 1."}},
    {Metric::ModuleTemperature,
     {"rdma_module_temperature_celsius", kGauge, "device port member", "The module's temperature."}},
    {Metric::ModuleLight,
     {"rdma_module_light_dbm", kGauge, "device port member direction", "The light of the weakest lane in use."}},
    {Metric::ModuleLightMargin,
     {"rdma_module_light_margin_db", kGauge, "device port member direction",
      "How far that is above the module's low alarm."}},
    {Metric::PcieBandwidth,
     {"rdma_pcie_bandwidth_ratio", kGauge, "device",
      "What the weakest PCIe link above the NIC carries, as a share of what both its ends support."}},
    {Metric::PcieErrors,
     {"rdma_pcie_errors_total", kCounter, "device kind",
      "AER counts of the NIC and the bridges above it: corrected, nonfatal or fatal."}},
    {Metric::DeviceRaw,
     {"rdma_device_raw_total", kCounter, "device counter",
      "A counter of the whole device, under the driver's own name."}},
    {Metric::DeviceRawValue,
     {"rdma_device_raw_value", kGauge, "device counter", "A device's driver value that can go up and down."}},
    {Metric::RawOmitted,
     {"rdma_device_raw_omitted", kGauge, "device", "Raw counters left out to stay within --series-per-port."}},
    {Metric::ResourceUsed,
     {"rdma_resource_used", kGauge, "device resource", "Verbs objects that exist on the device."}},
    {Metric::ResourceLimit,
     {"rdma_resource_limit", kGauge, "device resource",
      "The maximum that the device advertises. The real limit can be lower."}},
    {Metric::ResourcePeak,
     {"rdma_resource_recent_peak", kGauge, "device resource", "The highest use in any sample of the last minutes."}},
    {Metric::LimitUsed,
     {"rdma_ceiling_used_ratio", kGauge, "device ceiling",
      "The used share of a limit on QP creation, for the fullest limit of each kind."}},
    {Metric::LimitTimeLeft,
     {"rdma_ceiling_time_left_seconds", kGauge, "device ceiling",
      "The time until a limit is reached, while use grows steadily."}},
    {Metric::QpCreateErrors,
     {metric_name(Signal::QpCreateErrors), kCounter, "device",
      "QP creations that the driver or the firmware refused."}},
    {Metric::QpsAtRefusal,
     {"rdma_qps_at_refusal", kGauge, "device", "The count at which the firmware refused a trial QP: its real limit."}},
    {Metric::DevxQps,
     {"rdma_devx_qps", kGauge, "device",
      "QPs and DC targets that the kernel does not list, estimated from debugfs or counted by --trace."}},
    {Metric::FirmwareErrors,
     {"rdma_firmware_errors_total", kCounter, "device reporter", "Errors of devlink's fw and fw_fatal reporters."}},
    {Metric::FirmwarePages,
     {"rdma_firmware_pages", kGauge, "device", "Pages of host memory that the firmware uses for its objects (ICM)."}},
    {Metric::FirmwarePageErrors,
     {"rdma_firmware_page_errors_total", kCounter, "device", "Pages that the firmware asked for and did not get."}},
    {Metric::VerbFailures,
     {"rdma_verb_failures_total", kCounter, "device verb cause",
      "Verbs that failed, with --trace. The cause is unknown unless the trace proves it."}},
    {Metric::TraceLost, {"rdma_trace_lost_events_total", kCounter, "", "Events that --trace lost."}},
    {Metric::OwnerQps,
     {"rdma_owner_qps", kGauge, "device kind pid command job_id",
      "QPs of the largest owners; kind other sums the rest."}},
    {Metric::OwnerMrBytes,
     {"rdma_owner_mr_bytes", kGauge, "device kind pid command job_id", "Memory that the same owners have registered."}},
    {Metric::OwnersExact,
     {"rdma_owners_exact", kGauge, "device",
      "1 if the QPs of owners and jobs were counted in a list, 0 if they are estimates."}},
    {Metric::JobQps,
     {"rdma_job_qps", kGauge, "device job_id",
      "QPs of the largest Slurm jobs, pods and containers; job_id other sums the rest."}},
    {Metric::JobInfo,
     {"rdma_job_info", kGauge, "job_id job_name job_namespace user", "The names of those jobs; always 1."}},
    {Metric::Qps,
     {"rdma_qps", kGauge, "device type state",
      "QPs by type and state, as far as the --qp-budget sweep has seen them."}},
    {Metric::SweepCoverage,
     {"rdma_qp_sweep_coverage_ratio", kGauge, "device", "The share of the device's QPs that rdma_qps counts."}},
    {Metric::SweepAge, {"rdma_qp_sweep_age_seconds", kGauge, "device", "The age of the oldest reading in rdma_qps."}},
    {Metric::AdaptiveRouting,
     {"rdma_adaptive_routing_info", kGauge, "device state", "Adaptive routing as --registers last read it; always 1."}},
    {Metric::RegisterField, {"rdma_roce_accl_value", kGauge, "device field", "A field of the ROCE_ACCL register."}},
    {Metric::ProbeSuccess,
     {"rdma_probe_success", kGauge, "device port peer transport",
      "1 if every check of the latest probe passed, 0 if one failed."}},
    {Metric::ProbeFailure,
     {"rdma_probe_failure_info", kGauge, "device port peer transport check cause",
      "The first check that failed in the latest probe, and why; always 1."}},
    {Metric::ProbeUnsupported,
     {"rdma_probe_unsupported_info", kGauge, "device port peer transport",
      "A transport that the path does not offer; always 1."}},
    {Metric::ProbeRuns,
     {"rdma_probe_runs_total", kCounter, "device port peer transport", "Probes that passed or failed."}},
    {Metric::ProbeFailures,
     {"rdma_probe_failures_total", kCounter, "device port peer transport", "Probes that failed."}},
    {Metric::ProbeLatency,
     {"rdma_probe_latency_seconds", kHistogram, "device port peer transport", "The latency of single probe messages."}},
};

std::map<Signal, MetricSpec> make_signal_metrics() {
  std::map<Signal, MetricSpec> metrics;
  for (const Signal signal : all_of_enum<Signal>()) {
    const SignalInfo& info = info_of(signal);
    if (info.unit == SignalUnit::Microseconds || signal == Signal::QpCreateErrors) continue;
    metrics[signal] = {metric_name(signal), kCounter,
                       info.unit == SignalUnit::Bytes ? "device port source" : "device port",
                       std::string(info.meaning)};
  }
  return metrics;
}

const std::map<Signal, MetricSpec>& signal_metrics() {
  static const std::map<Signal, MetricSpec> metrics = make_signal_metrics();
  return metrics;
}

std::string table_row(const MetricSpec& spec) {
  const std::vector<std::string_view> labels = words(spec.labels);
  return fmt::format("| `{}` | {} | {} | {} |\n", spec.name, name_of(spec.type),
                     join({labels.begin(), labels.end()}, ", "), spec.help);
}

}  // namespace

const MetricSpec& spec_of(Metric metric) { return kMetrics.at(metric); }

const MetricSpec* spec_of(Signal signal) {
  const auto found = signal_metrics().find(signal);
  return found == signal_metrics().end() ? nullptr : &found->second;
}

std::vector<const MetricSpec*> metric_table() {
  std::vector<const MetricSpec*> rows;
  rows.reserve(kMetrics.size());
  for (const auto& [metric, spec] : kMetrics) rows.push_back(&spec);
  return rows;
}

std::string describe_metrics() {
  std::string table = "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n";
  for (const auto& [metric, spec] : kMetrics) {
    table += table_row(spec);
    if (metric != Metric::PortMtu) continue;
    for (const auto& [signal, signal_spec] : signal_metrics()) table += table_row(signal_spec);
  }
  return table;
}

}  // namespace rdmatop
