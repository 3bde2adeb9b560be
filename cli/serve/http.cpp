#include <fmt/core.h>

#include "cli/output.hpp"
#include "cli/serve/journal.hpp"
#include "cli/serve/modes.hpp"
#include "cli/stop_signal.hpp"
#include "collector/recording/history.hpp"
#include "exporters/http/server.hpp"

namespace rdmatop::cli {
namespace {

constexpr const char* kDefaultListenAddress = "127.0.0.1:9879";
constexpr ByteSize kDefaultHistorySize{std::uint64_t{256} << 20};
/// Clients are kept waiting this long for the first sample, rather than be told that there is none.
constexpr Duration kFirstSampleWait = 3s;
constexpr Duration kStopCheckPeriod = 200ms;

Result<std::unique_ptr<exporters::MetricsServer>> open_metrics_server(const ServeOptions& options) {
  using namespace exporters;
  const ListenAddress address = TRY(ListenAddress::parse(options.listen.value_or(kDefaultListenAddress)));
  Access access = TRY(Access::load(options.bearer_token_file, options.basic_auth_file));
  std::optional<Tls> tls;
  if (options.tls_certificate)
    tls = TRY(Tls::load({*options.tls_certificate, *options.tls_key, options.tls_client_ca}));
  Listener listener = TRY(Listener::open(address));
  if (access.needs_secret() && !tls && !listener.loopback)
    note("without --tls-cert, credentials cross the network in the clear");
  return std::make_unique<MetricsServer>(std::move(listener), std::move(tls), std::move(access));
}

void record_in_history(collector::History& history, const Snapshot& snapshot, exporters::HistoryStatus& status) {
  const MonoTime began = mono_now();
  const Status appended = history.append(snapshot);
  status.writer.took = mono_now() - began;
  status.writer.ok = static_cast<bool>(appended);
  status.writer.error = appended ? "" : appended.error().message;
  if (appended) status.writer.last_success = snapshot.wall_time;
  status.bytes = history.bytes();
}

}  // namespace

Status serve_http(const CommonOptions& common, const ServeOptions& options) {
  const std::atomic<bool>& stop = catch_stop_signals();
  const std::unique_ptr<exporters::MetricsServer> server = TRY(open_metrics_server(options));
  std::optional<collector::History> history;
  if (options.history) {
    history = TRY(collector::History::open(*options.history, options.history_size.value_or(kDefaultHistorySize).bytes));
  }
  const std::unique_ptr<Source> source = TRY(open_serve_source(common, options));
  note(fmt::format("serving {}/metrics", server->url()));

  analysis::Analyzer analyzer(options.analysis);
  exporters::MetricsRenderer renderer(options.metrics);
  exporters::HistoryStatus history_status;
  Journal journal;
  const MonoTime started = mono_now();
  while (!stop) {
    if (const SnapshotPtr snapshot = source->next(kStopCheckPeriod)) {
      if (history) record_in_history(*history, *snapshot, history_status);
      const analysis::AssessmentPtr assessment = analyzer.update(snapshot);
      server->publish(renderer.render(*assessment, history ? std::optional(history_status) : std::nullopt));
      server->start();
      journal.update(*assessment, history_status.writer);
    } else if (source->ended()) {
      std::this_thread::sleep_for(kStopCheckPeriod);
    }
    if (mono_now() - started > kFirstSampleWait) server->start();
  }
  return {};
}

}  // namespace rdmatop::cli
