#include "cli/serve/options.hpp"

#include "cli/analysis_options.hpp"
#include "cli/sources.hpp"
#include "cli/verbs_jobs.hpp"

namespace rdmatop::cli {

void add_serve_options(Command& command, ServeOptions& options) {
  command.option("--listen", "ADDR:PORT", options.listen,
                 "Where to serve (default 127.0.0.1:9879; :9879 is every address)");
  command.flag("--once", options.metrics.once, "Print one page and exit, for node_exporter's textfile collector");
  command.flag("--list-metrics", options.list_metrics, "Print every metric's name, labels and meaning, and exit");
  command.flag("--node-exporter-names", options.metrics.node_exporter_names,
               "Add node_exporter's node_infiniband_* metrics");
  command.bounded("--top", options.metrics.top, 0, 1000,
                  "How many owners and jobs get their own series on each device (default 5)");
  command.bounded("--series-per-port", options.metrics.series_per_port, 0, 100'000,
                  "Leave out raw counters beyond this many series a port (default 150)");
  command.option("--history", "DIR", options.history, "Keep recent samples here, for doctor --since and --replay");
  command.option("--history-size", "SIZE", options.history_size, "Maximum size of --history on disk (default 256M)");
  command.option("--quiet-interval", "SECONDS", options.quiet_interval,
                 "Time between readings of the counters of a NIC with no new finding (default 8, or --interval)");
  command.bounded("--qp-budget", options.qp_budget, 0, kMaxQpBudget,
                  "Count QPs by type and state, with at most N queries a second to each device (default 0: none)");
  command.flag("--probe", options.probe, "Probe each port in loopback on a schedule");
  command.option("--probe-period", "DURATION", options.probe_period, "Time between probes (default 1m)");
  command.option("--probe-peer", "HOST[:PORT]", options.probe_peers,
                 "Also probe these hosts, which run rdmatop probe listen");
  command.option("--probe-token-file", "FILE", options.probe_token_file, kTokenFileHelp);
  add_routing_options(command, options.routing);
  add_link_options(command, options.links);
  add_trace_options(command, options.trace);
  command.option("--window", "SECONDS", options.analysis.window, "How far back findings look (default 10)");
  add_analysis_options(command, options.analysis);
  command.option("--tls-cert", "FILE", options.tls_certificate, "Serve HTTPS with this PEM certificate chain");
  command.option("--tls-key", "FILE", options.tls_key, "The certificate's key");
  command.option("--tls-client-ca", "FILE", options.tls_client_ca,
                 "Require a client certificate from this CA for /metrics");
  command.option("--bearer-token-file", "FILE", options.bearer_token_file,
                 "Require the bearer token in this file for /metrics");
  command.option("--basic-auth-file", "FILE", options.basic_auth_file,
                 "Require the USER:PASSWORD in this file for /metrics");
}

Status check_serve_options(const CommonOptions& common, const ServeOptions& options) {
  const bool about_http = options.listen || options.tls_certificate || options.tls_key || options.tls_client_ca ||
                          options.bearer_token_file || options.basic_auth_file;
  const bool sweeps = options.qp_budget.value_or(0) > 0;
  const std::pair<bool, const char*> conflicts[] = {
      {options.metrics.once && about_http, "--once prints to stdout, so --listen, TLS and authentication do not apply"},
      {options.metrics.once && options.history, "--history needs an exporter that keeps running, not --once"},
      {common.replay && (options.history || sweeps || options.wants_probes()),
       "--history, --qp-budget and --probe act on this host, not on a --replay"},
      {options.tls_certificate.has_value() != options.tls_key.has_value(), "--tls-cert and --tls-key go together"},
      {options.tls_client_ca && !options.tls_certificate, "--tls-client-ca needs --tls-cert and --tls-key"},
      {options.history_size && !options.history, "--history-size needs --history"},
      {options.probe_token_file && options.probe_peers.empty(), "--probe-token-file needs --probe-peer"},
      {options.probe_period && *options.probe_period < 1s, "the shortest --probe-period is 1 second"},
  };
  for (const auto& [holds, message] : conflicts) {
    if (holds) return Error{message, "see rdmatop serve --help"};
  }
  if (common.replay) TRY(refuse_routing_options(options.routing));
  if (common.replay) TRY(refuse_link_options(options.links));
  for (const std::string& peer : options.probe_peers) TRY(check_peer_address(peer));
  return {};
}

}  // namespace rdmatop::cli
