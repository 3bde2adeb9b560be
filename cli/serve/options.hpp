#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/analyzer.hpp"
#include "cli/command.hpp"
#include "cli/link_jobs.hpp"
#include "cli/routing_job.hpp"
#include "cli/tracing.hpp"
#include "exporters/prometheus/renderer.hpp"

namespace rdmatop::cli {

struct ServeOptions {
  bool list_metrics = false;
  exporters::MetricsOptions metrics;
  /// A Prometheus that scrapes once a minute must see the finding of even a brief fault.
  analysis::AnalyzerOptions analysis{.thresholds = {.hold_seconds = 60}};

  std::optional<std::string> listen;
  std::optional<std::string> tls_certificate, tls_key, tls_client_ca;
  std::optional<std::string> bearer_token_file, basic_auth_file;

  std::optional<std::string> history;
  std::optional<ByteSize> history_size;

  std::optional<Duration> quiet_interval;
  std::optional<unsigned> qp_budget;
  bool probe = false;
  std::optional<Duration> probe_period;
  std::vector<std::string> probe_peers;
  std::optional<std::string> probe_token_file;
  RoutingOptions routing;
  LinkOptions links;
  TraceFlags trace;

  bool wants_probes() const { return probe || probe_period || !probe_peers.empty(); }
  bool wants_registers() const { return routing.wanted(); }
};

void add_serve_options(Command& command, ServeOptions& options);

/// Refuses an option that the others would leave without effect.
Status check_serve_options(const CommonOptions& common, const ServeOptions& options);

}  // namespace rdmatop::cli
