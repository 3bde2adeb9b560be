#include "triage/triage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/analysis_options.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/prometheus_options.hpp"
#include "cli/replayed_hosts.hpp"
#include "core/units.hpp"
#include "fleet/prometheus_evidence.hpp"
#include "report/triage.hpp"
#include "triage/hosts_file.hpp"
#include "triage/scan.hpp"

namespace rdmatop::cli {
namespace {

struct TriageFlags {
  std::vector<std::string> paths, replays;
  std::optional<std::string> hosts, at, job;
  std::optional<unsigned> run;
  fleet::PrometheusOptions prometheus;
  bool markdown = false;
  analysis::AnalyzerOptions analysis;
};

Result<triage::TriageOptions> triage_options(const TriageFlags& flags) {
  triage::TriageOptions options{.thresholds = flags.analysis.thresholds, .job = flags.job, .run = flags.run};
  if (flags.job && flags.run) return Error{"--job and --run exclude each other", "give one of them"};
  if (flags.at) options.at = TRY(triage::parse_wall_time(*flags.at));
  if (flags.hosts) TRY(triage::read_hosts_file(*flags.hosts, options.addresses));
  TRY(check_prometheus_options(flags.prometheus));
  if (flags.prometheus.token_file == "-" && std::ranges::count(flags.paths, "-") > 0)
    return Error{"the token and a log cannot both come from standard input", "put one of them in a file"};
  if (flags.prometheus.url) options.sources.push_back(TRY(fleet::prometheus_evidence(flags.prometheus)));
  if (!flags.replays.empty()) options.sources.push_back(replayed_hosts(flags.replays, flags.analysis));
  return options;
}

void show_scan_progress(const triage::ScanProgress& progress) {
  show_progress(fmt::format("reading file {} of {}: {} so far", format_count(progress.file),
                            format_count(progress.files), format_bytes(progress.bytes)));
}

bool is_unread(const LogInput& input) {
  return input.state == InputState::Unreadable || input.state == InputState::Partial;
}

Result<Outcome> run_triage(const CommonOptions& common, const TriageFlags& flags) {
  if (common.json && flags.markdown) return Error{"--json and --markdown exclude each other", "give one of them"};
  const triage::TriageOptions options = TRY(triage_options(flags));
  const std::vector<triage::LogFile> files = TRY(triage::find_log_files(flags.paths));
  const triage::LogSummary logs = triage::scan_logs(files, {.on_progress = show_scan_progress});
  show_progress("");
  const Verdict verdict = TRY(triage::judge(logs, options));
  TRY(print(common.json      ? report::triage_json(verdict)
            : flags.markdown ? report::triage_markdown(verdict)
                             : report::triage_text(verdict, stdout_style())));

  const auto unread = std::find_if(verdict.inputs.begin(), verdict.inputs.end(), is_unread);
  if (unread != verdict.inputs.end()) {
    const Error problem = Error{unread->problem}.within(unread->path);
    if (!verdict.job_failed) return problem.with_hint("the failure may be in what could not be read");
    note(problem.message);
  }
  return verdict.is_rdma_fault() ? Outcome::FaultFound : Outcome::Fine;
}

}  // namespace

Command triage_command() {
  Command command{.name = "triage",
                  .summary = "Find the host, the NIC and the cause in a failed job's logs",
                  .notes =
                      "Examples:\n"
                      "  rdmatop triage slurm-4711.out\n"
                      "  rdmatop triage logs/ --prometheus http://prometheus.example:9090\n"
                      "  rdmatop triage slurm-4711.out --replay histories/\n"
                      "  kubectl logs --prefix --timestamps --tail=-1 -l job-name=train | rdmatop triage -\n"
                      "\n"
                      "Exits with 1 for an RDMA fault, 0 for none, and 2 where the logs hold nothing to judge.",
                  .common = {Common::Json}};
  auto& flags = command.runs(run_triage);
  command.arguments("PATH", flags.paths,
                    "Logs, flight-recorder dumps, saved ncclras output, or folders of them; - is standard input");
  command.option("--job", "ID", flags.job, "Where the logs hold several Slurm jobs: judge this one, and not the last");
  command.option("--run", "NUMBER", flags.run, "Where they hold several runs: judge this one; 1 is the oldest");
  command.option("--hosts", "FILE", flags.hosts, "Names for addresses and GIDs, in the form of /etc/hosts");
  command.add({"--replay", "PATH",
               "Check the suspects against a recording, a history, or a folder with one for each host; may be repeated",
               [&flags](std::string_view path) { return parse_value(path, flags.replays.emplace_back()); }});
  add_prometheus_options(command, flags.prometheus, "Check the suspects against rdmatop's metrics there");
  command.option("--at", "TIME", flags.at,
                 "When the job failed, such as \"2026-03-01 02:14:07\", if the logs do not say");
  add_analysis_options(command, flags.analysis);
  command.flag("--markdown", flags.markdown, "Print Markdown for a ticket");
  return command;
}

}  // namespace rdmatop::cli
