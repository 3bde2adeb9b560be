#pragma once

#include "analysis/rules/scope.hpp"

/// One pure function for each finding. docs/findings.md says how each decides.
namespace rdmatop::analysis {

/// Fills in the findings and what was not checked, from the trends.
void apply_rules(Assessment& assessment, const AnalyzerOptions& options);
/// The worst first.
bool comes_before(const Finding& a, const Finding& b);

// capacity.cpp
RuleResult qp_exhaustion(const DeviceScope& at);
RuleResult qp_growth(const DeviceScope& at);
RuleResult qp_error_state(const DeviceScope& at);
RuleResult cgroup_limit(const DeviceScope& at);
RuleResult memlock_limit(const DeviceScope& at);
RuleResult map_count_limit(const DeviceScope& at);

// transport.cpp
RuleResult packet_loss(const PortScope& at);
RuleResult ack_timeout(const PortScope& at);
RuleResult retry_exceeded(const PortScope& at);
RuleResult receiver_not_ready(const PortScope& at);

// congestion.cpp
RuleResult congestion(const PortScope& at);
RuleResult pfc_storm(const PortScope& at);

// link.cpp
RuleResult link_down(const PortScope& at);
RuleResult link_flap(const PortScope& at);
RuleResult link_errors(const PortScope& at);
RuleResult link_degraded(const PortScope& at);
RuleResult counter_saturated(const PortScope& at);

// settings.cpp
RuleResult mtu_mismatch(const PortScope& at);
RuleResult gid_unusable(const PortScope& at);
RuleResult qos_mismatch(const PortScope& at);
RuleResult ar_mismatch(const DeviceScope& at);

// host.cpp
RuleResult acs_enabled(const DeviceScope& at);
RuleResult gpudirect_missing(const HostScope& at);
RuleResult device_missing(const HostScope& at);
RuleResult limited_visibility(const HostScope& at);

}  // namespace rdmatop::analysis
