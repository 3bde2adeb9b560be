#include <fmt/format.h>

#include <cerrno>
#include <thread>

#include "analysis/watched_devices.hpp"
#include "cli/output.hpp"
#include "cli/serve/history_writer.hpp"
#include "cli/serve/journal.hpp"
#include "cli/serve/modes.hpp"
#include "cli/stop_signal.hpp"
#include "exporters/http/server.hpp"
#include "os/stderr.hpp"

namespace rdmatop::cli {
namespace {

constexpr const char* kDefaultListenAddress = "127.0.0.1:9879";
constexpr ByteSize kDefaultHistorySize{std::uint64_t{256} << 20};
/// Clients wait this long for the first sample before they get a 503.
constexpr Duration kFirstSampleWait = 3s;
constexpr Duration kStopCheckPeriod = 200ms;

Result<ListeningSocket> open_metrics_socket(const Address& address) {
  Result<ListeningSocket> socket = open_listening_socket(address);
  if (socket) return socket;
  if (socket.error().errno_value != EADDRINUSE) {
    return socket.error().with_hint("give --listen an address of this host, and a port from 1024 up");
  }
  return socket.error().with_hint(fmt::format(
      "see what uses the port with: ss -ltnp 'sport = :{}', or choose another with --listen", address.port));
}

bool is_loopback(const Address& address) { return address.host.starts_with("127.") || address.host == "::1"; }

}  // namespace

Status serve_http(const CommonOptions& common, const ServeOptions& options) {
  const std::atomic<bool>& stop = catch_stop_signals();
  queue_stderr();
  const Address address = TRY(exporters::parse_listen_address(options.listen.value_or(kDefaultListenAddress)));
  exporters::Access access = TRY(exporters::Access::load(options.bearer_token_file, options.basic_auth_file));
  std::optional<exporters::Tls> tls;
  if (options.tls_certificate) {
    tls = TRY(exporters::Tls::load({*options.tls_certificate, *options.tls_key, options.tls_client_ca}, print_error));
  }
  ListeningSocket socket = TRY(open_metrics_socket(address));
  if (access.needs_secret() && !tls && !is_loopback(socket.address)) {
    note("without --tls-cert, clients send their credentials unencrypted");
  }
  const std::string url = fmt::format("{}://{}/metrics", tls ? "https" : "http", socket.address.text());
  exporters::MetricsRenderer renderer(options.metrics);  // Before the server, whose thread uses it.
  exporters::MetricsServer server(std::move(socket), std::move(tls), std::move(access));

  std::optional<HistoryWriter> history;
  if (options.history) {
    history.emplace(*options.history, options.history_size.value_or(kDefaultHistorySize).bytes);
    TRY(history->open());
  }
  const std::unique_ptr<Source> source = TRY(open_serve_source(common, options));
  note("serving " + url);

  analysis::Analyzer analyzer(options.analysis);
  Journal journal;
  Demand demand = serve_demand(common, options);
  const MonoTime started = mono_now();
  while (!stop) {
    const SnapshotPtr snapshot = source->next(kStopCheckPeriod);
    if (snapshot) {
      std::optional<exporters::HistoryStatus> written;
      if (history) written = history->append(snapshot);
      const analysis::AssessmentPtr assessment = analyzer.update(snapshot);
      server.publish(renderer.render_later(assessment, written));
      demand.watched_devices = analysis::devices_to_watch(*assessment);
      source->set_demand(demand);
      journal.update(*assessment, written.value_or(exporters::HistoryStatus{}).writer);
    } else if (source->ended()) {
      std::this_thread::sleep_for(kStopCheckPeriod);
    }
    if (snapshot || mono_now() - started > kFirstSampleWait) TRY(server.start());
    server.close_overdue_connections();
  }
  return {};
}

}  // namespace rdmatop::cli
