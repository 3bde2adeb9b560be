#include "analysis/plan/plan.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "report/plan.hpp"

namespace rdmatop::cli {
namespace {

constexpr std::int64_t kMaxOnANode = 100'000;
constexpr std::int64_t kMaxCommunicators = 100'000;
// NCCL's own limits.
constexpr std::int64_t kMaxQpsPerConnection = 128;
constexpr std::int64_t kMaxChannels = 64;

struct PlanOptions {
  analysis::JobShape shape;
  std::optional<analysis::MeshTransport> transport;
  std::optional<std::uint64_t> max_qp;
  analysis::NcclJob nccl;
  bool no_flush = false;
  std::string nccl_option_given;
};

/// A plan is often made away from the cluster, so having no device is an error only where one was named.
Result<std::optional<analysis::QpLimit>> plan_limit(const CommonOptions& common, const PlanOptions& options) {
  if (options.max_qp) return std::optional(analysis::QpLimit{*options.max_qp});
  const bool named = !common.filter.include.empty() || common.replay;
  const Result<SnapshotPtr> snapshot = take_snapshot(common);
  if (!snapshot && named) return snapshot.error();
  const auto limit = snapshot ? analysis::smallest_qp_limit(**snapshot) : std::nullopt;
  if (!limit && named) return Error{"no selected device states its QP limit", "give the limit as --max-qp"};
  return limit;
}

Result<Outcome> run_plan(const CommonOptions& common, const PlanOptions& options) {
  analysis::PlanRequest request{options.shape, options.transport.value_or(analysis::MeshTransport::Rc)};
  if (!options.nccl.patterns.empty()) {
    if (request.transport != analysis::MeshTransport::Rc) {
      return Error{"NCCL carries data only over RC, and no setting picks another transport",
                   "leave out --transport to see the settings that do save QPs"};
    }
    request.nccl = options.nccl;
    request.nccl->flush_qp = !options.no_flush;
  } else if (!options.nccl_option_given.empty()) {
    return Error{fmt::format("{} applies only with --nccl", options.nccl_option_given),
                 "add --nccl ring, tree or alltoall"};
  }
  request.limit = TRY(plan_limit(common, options));
  const analysis::Plan plan = TRY(analysis::make_plan(request));
  TRY(print(common.json ? report::plan_json(plan) : report::plan_text(plan, stdout_style())));
  return plan.fit.fits.value_or(true) ? Outcome::Fine : Outcome::FaultFound;
}

void add_nccl_options(Command& command, PlanOptions& options) {
  analysis::NcclJob& nccl = options.nccl;
  command.option("--nccl", "ring|tree|alltoall", nccl.patterns,
                 "Count NCCL's connections; separate several patterns with commas");
  Command settings;
  settings.bounded("--qps-per-connection", nccl.qps_per_connection, 1, kMaxQpsPerConnection,
                   "NCCL_IB_QPS_PER_CONNECTION (default 1)");
  settings.bounded("--channels", nccl.channels, 1, kMaxChannels, "'coll channels' in NCCL's log (default 16)");
  settings.bounded("--channels-per-peer", nccl.channels_per_peer, 1, kMaxChannels,
                   "'p2p channels per peer' in NCCL's log (default 1)");
  settings.bounded("--communicators", nccl.communicators, 1, kMaxCommunicators,
                   "Communicators (process groups) that span the nodes (default 1)");
  settings.flag("--pxn", nccl.pxn, "Assume that PXN shares all all-to-all connections");
  settings.flag("--no-flush", options.no_flush, "No flush QP: no GPUDirect, or NCCL_GDR_FLUSH_DISABLE=1");
  for (const Option& setting : settings.options) {
    command.add(setting).take = [&options, setting](std::string_view text) {
      options.nccl_option_given = setting.name;
      return setting.take(text);
    };
  }
}

}  // namespace

Command plan_command() {
  Command command{.name = "plan",
                  .summary = "Count the QPs that a job will need, and say whether they fit",
                  .notes =
                      "Exits with 1 if the job does not fit. Examples:\n"
                      "  rdmatop plan --nodes 128 --procs 8\n"
                      "  rdmatop plan --nodes 128 --procs 8 --nics 8 --nccl alltoall --max-qp 131072",
                  .common = {Common::Json, Common::Device, Common::Exclude, Common::Replay, Common::SysfsRoot}};
  auto& options = command.runs(run_plan);
  command.bounded("--nodes", options.shape.nodes, 1, analysis::kMaxPlanNodes, "Nodes in the job").required = true;
  command.bounded("--procs", options.shape.procs, 1, kMaxOnANode, "Processes (GPUs) on each node").required = true;
  command.bounded("--nics", options.shape.nics, 1, kMaxOnANode, "NICs on each node (default 1)");
  command.bounded("--max-qp", options.max_qp, 1, INT64_MAX, "QPs that a NIC can hold (default: the local device's)");
  command.option("--transport", "rc|uc|ud|xrc", options.transport, "The transport of the full mesh (default rc)");
  add_nccl_options(command, options);
  return command;
}

}  // namespace rdmatop::cli
