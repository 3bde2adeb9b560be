#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/result.hpp"

namespace rdmatop {

/// Every number that decides whether a finding is raised. threshold_table() says what each means.
struct Thresholds {
  double ceiling_warning = 0.8;
  double ceiling_critical = 0.95;
  double memlock_least_bytes = 1 << 20;
  double growth_qps = 5;
  double leak_seconds = 240;
  double growth_warning_seconds = 86400;
  double growth_critical_seconds = 300;
  double error_qps = 1;

  double loss_events = 5;
  double loss_ratio = 5e-5;
  double loss_critical_ratio = 0.01;
  double resend_ratio = 1e-3;
  double timeout_events = 3;
  double timeout_ratio = 1e-5;
  double stall_events = 50;
  double software_timeout_ratio = 2e-3;
  double software_timeout_rate = 8;
  double rnr_events = 5;
  double rnr_ratio = 1e-4;
  double sibling_factor = 5;

  double congestion_events = 100;
  double ecn_ratio = 0.01;
  double cnp_ratio = 1e-3;
  double wait_ratio = 0.1;
  double slowed_share = 0.5;
  double pause_share = 0.05;
  double storm_share = 0.5;

  double link_error_events = 3;
  double steady_error_times = 5;
  double symbol_errors_an_hour = 120;
  double raw_ber = 1e-7;
  double raw_ber_growth = 100;
  double raw_ber_limit = 1e-5;
  double effective_ber = 1e-12;
  double fec_tail_codewords = 10000;
  double light_margin_db = 1;
  double module_celsius = 75;
  double pcie_corrected_rate = 1;
  double flap_seconds = 60;
  double drain_outages = 2;
  double old_link_downs = 10;
  double old_link_errors = 1000;
  double cabled_siblings = 3;
  double missing_seconds = 3600;
  double fault_seconds = 3600;
  double hold_seconds = 10;
};

/// A Share is at most 1. A PerPacket ratio can be more, since a few packets can cause many events.
enum class ThresholdUnit { Number, Share, PerPacket, Bytes, Seconds };

struct ThresholdInfo {
  std::string_view name;
  double Thresholds::* value;
  ThresholdUnit unit;
  std::string_view meaning;

  double max() const;
  /// "80%", "1 MiB", "5 min"
  std::string text_of(const Thresholds& thresholds) const;
};

std::span<const ThresholdInfo> threshold_table();

/// Applies "NAME=VALUE". An unknown name, or a value out of range, is an error.
Status set_threshold(Thresholds& thresholds, std::string_view assignment);

}  // namespace rdmatop
