#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "probes/checks/connection.hpp"

namespace rdmatop::probes {

/// What a check saw. Its figures are kept even if it then fails.
struct CheckOutput {
  std::string detail;
  std::vector<ProbeFigure> figures;
  std::optional<Latency> latency;
};

using CheckFunction = Checked<>(Connection& connection, CheckOutput& output);

struct Check {
  std::string_view name;  ///< Public: it appears in JSON and in metric labels.
  unsigned transports;    ///< A bit for each Transport.
  CheckFunction* run;
  bool stress = false;

  bool applies_to(Transport transport) const { return (transports >> static_cast<unsigned>(transport) & 1) != 0; }
};

/// In the order in which they run on one Connection. The first creates the QPs.
std::span<const Check> all_checks();

// data_checks.cpp
inline constexpr std::uint32_t kSmallBytes = 64;
Checked<> check_operation(Connection& connection, CheckOutput& output, Operation operation, PathEnd sender);
CheckFunction check_fan_out, check_multicast, check_latency;

// bandwidth.cpp
inline constexpr std::string_view kBandwidthCheck = "bandwidth";
CheckFunction check_bandwidth;

// srq_checks.cpp
CheckFunction check_shared_receive, check_limit_event, check_rnr, check_xrc_domain, check_srq_routing, check_open_qp,
    check_bad_srq_number, check_qp_count;

/// The nearest-rank percentiles of one-way times, from round trips.
Latency one_way_latency(std::vector<Duration> round_trips);

}  // namespace rdmatop::probes
