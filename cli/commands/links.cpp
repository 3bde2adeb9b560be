#include "report/links.hpp"

#include <algorithm>

#include "cli/analysis_options.hpp"
#include "cli/commands.hpp"
#include "cli/link_jobs.hpp"
#include "cli/output.hpp"
#include "cli/routing_job.hpp"
#include "cli/service_history.hpp"
#include "cli/sources.hpp"
#include "cli/watch.hpp"

namespace rdmatop::cli {
namespace {

struct LinksOptions {
  std::optional<Duration> window;
  std::optional<std::string> tool, history;
  LinkOptions links;
  analysis::AnalyzerOptions analysis;
};

Result<analysis::Review> review_links(const CommonOptions& common, const LinksOptions& options) {
  collector::SamplerJobs jobs = basic_jobs();
  TRY(add_link_jobs(common, options.links, options.tool, jobs));
  add_recorded_cables(history_folder(common, options.history), jobs);
  Watch watch{.analysis = options.analysis, .wait_for_cables = 2min};
  watch.analysis.window = options.window.value_or(common.replay ? options.analysis.window : 3s);
  if (!common.replay) return watch_host(common, watch, std::move(jobs));
  TRY(refuse_routing_options({.tool = options.tool}));
  // As far back as the rule for slow symbol errors looks.
  const auto recording = TRY(open_replay(common, {.from_before_end = 1h}));
  watch.analysis.hysteresis = false;
  return analysis::look_back(*recording, watch.analysis);
}

Result<Outcome> run_links(const CommonOptions& common, const LinksOptions& options) {
  const analysis::Review review = TRY(review_links(common, options));
  TRY(require_devices(*review.latest->snapshot));
  const report::LinksReport links{*review.latest, options.analysis.thresholds};
  TRY(print(common.json ? report::links_json(links) : report::links_text(links, stdout_style())));
  const bool fault =
      std::ranges::any_of(links.findings(), [](const Finding& f) { return f.severity > Severity::Info; });
  return fault ? Outcome::FaultFound : Outcome::Fine;
}

}  // namespace

Command links_command() {
  Command command{
      .name = "links",
      .summary = "Show each port's switch port, module, bit errors and PCIe path",
      .notes =
          "Examples:\n"
          "  sudo rdmatop links\n"
          "  sudo rdmatop links --device mlx5_3 --window 60\n"
          "  rdmatop links --replay /var/lib/rdmatop\n\n"
          "It only reads: no counter is cleared, and no module's flags. What needs root, lldpd or mstflint says so.\n"
          "Exits with 1 on a warning or a critical finding about a link.",
      .common = {Common::Json, Common::Device, Common::Exclude, Common::Replay, Common::SysfsRoot}};
  auto& options = command.runs(run_links);
  command.option("--window", "SECONDS", options.window, "How long to watch (default 3); longer shows rarer errors");
  add_topology_option(command, options.links);
  add_history_option(command, options.history);
  add_register_tool_option(command, options.tool);
  add_threshold_option(command, options.analysis);
  return command;
}

}  // namespace rdmatop::cli
