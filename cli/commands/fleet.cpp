#include "report/fleet.hpp"

#include <fmt/format.h>

#include "cli/analysis_options.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/past_time.hpp"
#include "cli/prometheus_options.hpp"
#include "cli/stop_signal.hpp"
#include "core/host_list.hpp"
#include "core/units.hpp"
#include "fleet/fleet_reader.hpp"
#include "tui/fleet/fleet_view.hpp"

namespace rdmatop::cli {
namespace {

/// About 300,000 ports.
constexpr std::size_t kMaxFleetAnswerBytes = std::size_t{64} << 20;
constexpr std::size_t kMaxHostsListed = 100'000;

struct FleetFlags {
  fleet::PrometheusOptions prometheus{.max_answer_bytes = kMaxFleetAnswerBytes};
  fleet::FleetRequest request;
  std::optional<std::string> hosts;
  std::optional<PastTime> at;
  bool markdown = false, plain = false, ascii = false;
  analysis::AnalyzerOptions analysis;
};

Result<fleet::FleetRequest> fleet_request(const FleetFlags& flags) {
  fleet::FleetRequest request = flags.request;
  if (request.window < 1s || request.window > 24h) return Error{"--window must be from a second to a day"};
  if (request.job == "") return Error{"--job is empty", "give a Slurm job's id or a pod's name"};
  if (flags.at) request.at = flags.at->at.value_or(wall_now() - flags.at->ago.value_or(0s));
  if (request.at > wall_now() + 1min) return Error{"--at is in the future: " + format_date_time(*request.at)};
  if (!flags.hosts) return request;
  request.hosts = expand_host_list(*flags.hosts, kMaxHostsListed + 1);
  for (std::string& host : request.hosts) host = std::string(trim(host));
  if (request.hosts.empty() || request.hosts.size() > kMaxHostsListed)
    return Error{fmt::format("--hosts must name from 1 to {}", count_of(kMaxHostsListed, "host")),
                 "write them like node[01-16],node20"};
  return request;
}

Result<Outcome> run_fleet(const CommonOptions& common, const FleetFlags& flags) {
  if (common.json && flags.markdown) return Error{"--json and --markdown exclude each other", "give one of them"};
  if (!flags.prometheus.url)
    return Error{"fleet needs --prometheus URL",
                 "name the Prometheus that scrapes 'rdmatop serve', here or in the configuration"};
  const fleet::FleetRequest request = TRY(fleet_request(flags));
  const fleet::PrometheusClient client = TRY(fleet::PrometheusClient::create(flags.prometheus));
  const auto read = [client, request, thresholds = flags.analysis.thresholds]() -> Result<diagnosis::FleetVerdict> {
    return diagnosis::diagnose_fleet(TRY(fleet::read_fleet(client, request)), thresholds);
  };
  diagnosis::FleetVerdict verdict = TRY(read());
  if (!common.json && !flags.markdown && !flags.plain && tui::stdout_is_screen()) {
    tui::FleetViewOptions options{tui::detect_terminal_style()};
    options.style.unicode = options.style.unicode && !flags.ascii;
    if (!request.at) options.read_again = read;
    TRY(tui::run_fleet_view(std::move(verdict), options, catch_stop_signals()));
    return Outcome::Fine;
  }
  TRY(print(common.json      ? report::fleet_json(verdict)
            : flags.markdown ? report::fleet_markdown(verdict)
                             : report::fleet_text(verdict, stdout_style())));
  if (!verdict.suspects.empty()) return Outcome::FaultFound;
  if (verdict.lacks_most_data())
    return Error{"most hosts have no current data", "check Prometheus's targets; for an earlier time, give --at"};
  return Outcome::Fine;
}

}  // namespace

Command fleet_command() {
  Command command{.name = "fleet",
                  .summary = "Find the link, switch or host at fault among all that Prometheus scrapes",
                  .notes =
                      "On a terminal it shows a map of the hosts, and reads again every 30 seconds.\n\n"
                      "Examples:\n"
                      "  rdmatop fleet --prometheus http://prometheus.example:9090\n"
                      "  rdmatop fleet --prometheus $URL --job 4711        why is it slow, or why did it die?\n"
                      "  rdmatop fleet --prometheus $URL --hosts 'node[001-064]' --at 2h --markdown\n"
                      "\n"
                      "Exits with 1 if there is a suspect, and with 2 if there is too little data to tell.",
                  .common = {Common::Json}};
  auto& flags = command.runs(run_fleet);
  add_prometheus_options(command, flags.prometheus, "The Prometheus that scrapes 'rdmatop serve' on each host");
  command.option("--job", "ID", flags.request.job,
                 "Only the hosts of this Slurm job or these pods; if it has ended, at its end");
  command.option("--hosts", "LIST", flags.hosts, "Only these hosts, as in node[01-16],node20");
  command.option("--at", "TIME", flags.at,
                 "Judge this time and not now: \"2026-03-01 02:14:07\", or 2h for two hours ago");
  command.option("--window", "DURATION", flags.request.window, "How far to look back from then (default 5m)");
  add_threshold_option(command, flags.analysis);
  command.flag("--text", flags.plain, "Print text even on a terminal");
  command.flag("--markdown", flags.markdown, "Print Markdown for a ticket");
  command.flag("--ascii", flags.ascii, "Draw the map with ASCII characters only");
  return command;
}

}  // namespace rdmatop::cli
