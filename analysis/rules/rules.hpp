#pragma once

#include "analysis/rules/scope.hpp"

/// One pure function for each finding. docs/findings.md says how each decides.
namespace rdmatop::analysis {

/// Fills in the findings and what was not checked, from the trends.
void apply_rules(Assessment& assessment, const AnalyzerOptions& options);
/// The worst first.
bool comes_before(const Finding& a, const Finding& b);

// capacity.cpp
Ruling qp_exhaustion(const DeviceScope& at);
Ruling qp_growth(const DeviceScope& at);
Ruling qp_error_state(const DeviceScope& at);
Ruling cgroup_limit(const DeviceScope& at);
Ruling memlock_limit(const DeviceScope& at);
Ruling map_count_limit(const DeviceScope& at);

// transport.cpp
Ruling packet_loss(const PortScope& at);
Ruling ack_timeout(const PortScope& at);
Ruling retry_exceeded(const PortScope& at);
Ruling receiver_not_ready(const PortScope& at);

// congestion.cpp
Ruling congestion(const PortScope& at);
Ruling pfc_storm(const PortScope& at);

// link.cpp
Ruling link_down(const PortScope& at);
Ruling link_flap(const PortScope& at);
Ruling link_errors(const PortScope& at);
Ruling link_degraded(const PortScope& at);
Ruling counter_saturated(const PortScope& at);

// settings.cpp
Ruling mtu_mismatch(const PortScope& at);
Ruling gid_unusable(const PortScope& at);
Ruling qos_mismatch(const PortScope& at);
Ruling ar_mismatch(const DeviceScope& at);

// host.cpp
Ruling acs_enabled(const DeviceScope& at);
Ruling gpudirect_missing(const HostScope& at);
Ruling device_missing(const HostScope& at);
Ruling limited_visibility(const HostScope& at);

}  // namespace rdmatop::analysis
