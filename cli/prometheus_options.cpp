#include "cli/prometheus_options.hpp"

#include <fmt/format.h>

namespace rdmatop::cli {

void add_prometheus_options(Command& command, fleet::PrometheusOptions& options, std::string help) {
  command.option("--prometheus", "URL", options.url, std::move(help));
  command.option("--prometheus-timeout", "DURATION", options.timeout,
                 fmt::format("How long to wait for all its answers together (default {:.0f}s)",
                             to_seconds(fleet::kDefaultPrometheusTimeout)));
  command.option("--prometheus-token-file", "FILE", options.token_file, "Send it the bearer token in this file");
  command.option("--prometheus-cert", "FILE", options.certificate_file, "Show it this client certificate (PEM)");
  command.option("--prometheus-key", "FILE", options.key_file, "The key of that certificate, if it is in another file");
  command.option("--prometheus-ca", "FILE", options.ca_file, "Trust this CA for its certificate (PEM)");
}

Status check_prometheus_options(const fleet::PrometheusOptions& options) {
  const std::string_view given = options.timeout            ? "timeout"
                                 : options.token_file       ? "token-file"
                                 : options.certificate_file ? "cert"
                                 : options.key_file         ? "key"
                                 : options.ca_file          ? "ca"
                                                            : "";
  if (options.url || given.empty()) return {};
  return Error{fmt::format("--prometheus-{} needs --prometheus URL", given)};
}

}  // namespace rdmatop::cli
