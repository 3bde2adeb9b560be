#include "catalog/metrics.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/serve/modes.hpp"
#include "cli/version.hpp"

namespace rdmatop::cli {
namespace {

Result<Outcome> run_serve(const CommonOptions& common, const ServeOptions& options) {
  TRY(check_serve_options(common, options));
  if (options.list_metrics) {
    TRY(print(describe_metrics()));
  } else {
    TRY(options.metrics.once ? serve_once(common, options) : serve_http(common, options));
  }
  return Outcome::Fine;
}

}  // namespace

Command serve_command() {
  Command command{.name = "serve",
                  .summary = "Export metrics and findings to Prometheus",
                  .notes =
                      "Routes: /metrics, and /healthz, which needs no credentials and depends on no device.\n\n"
                      "Examples:\n"
                      "  rdmatop serve --listen :9879 --history /var/lib/rdmatop\n"
                      "  rdmatop serve --expect-devices 8 --probe --registers\n"
                      "  rdmatop serve --once > rdma.new && mv rdma.new rdma.prom",
                  .common = {Common::Device, Common::Exclude, Common::Interval, Common::Replay, Common::SysfsRoot}};
  ServeOptions& options = command.runs(run_serve);
  options.metrics.version = version();
  options.metrics.commit = commit();
  add_serve_options(command, options);
  return command;
}

}  // namespace rdmatop::cli
