#include "analysis/plan/plan.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "core/text.hpp"
#include "report/plan.hpp"

namespace rdmatop::cli {
namespace {

constexpr std::int64_t kMaxOnANode = 100'000;
constexpr std::int64_t kMaxCommunicators = 100'000;
constexpr std::int64_t kMaxGroupRanks = 100'000'000;
constexpr std::int64_t kMaxGinContexts = 100'000;
constexpr std::int64_t kMaxNicGbps = 100'000;
constexpr std::uint64_t kOldestNcclMinor = 12;

struct PlanOptions {
  analysis::JobShape shape;
  std::optional<analysis::MeshTransport> transport;
  std::optional<std::uint64_t> max_qp;
  analysis::NcclJob nccl;
  bool no_flush = false;
  std::string nccl_option_given;
  std::string gin_option_given;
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
  if (!options.gin_option_given.empty() && !options.nccl.uses(analysis::NcclPattern::Gin)) {
    return Error{fmt::format("{} applies only with --nccl gin", options.gin_option_given), "add gin to --nccl"};
  }
  if (!options.nccl.patterns.empty()) {
    if (request.transport != analysis::MeshTransport::Rc) {
      return Error{"NCCL carries data only over RC, and no setting picks another transport",
                   "leave out --transport to see the settings that do save QPs"};
    }
    request.nccl = options.nccl;
    request.nccl->flush_qp = !options.no_flush;
  } else if (!options.nccl_option_given.empty()) {
    return Error{fmt::format("{} applies only with --nccl", options.nccl_option_given),
                 "add --nccl ring, tree, alltoall or gin"};
  }
  request.limit = TRY(plan_limit(common, options));
  const analysis::Plan plan = TRY(analysis::make_plan(request));
  TRY(print(common.json ? report::plan_json(plan) : report::plan_text(plan, stdout_style())));
  return plan.fit.fits.value_or(true) ? Outcome::Fine : Outcome::FaultFound;
}

Result<std::uint64_t> parse_nccl_minor(std::string_view version) {
  const auto parts = split(version, '.');
  const bool is_version = (parts.size() == 2 || (parts.size() == 3 && parse_unsigned(parts[2]))) && parts[0] == "2";
  const std::uint64_t minor = is_version ? parse_unsigned(parts[1]).value_or(0) : 0;
  if (minor < kOldestNcclMinor) return Error{"expected a version from 2.12 on, such as 2.27 or 2.27.7"};
  return minor;
}

/// Notes in `given` the name of any that is used, as each is an error without its pattern.
void add_pattern_options(Command& command, const Command& settings, std::string& given) {
  for (const Option& setting : settings.options) {
    command.add(setting).take = [&given, setting](std::string_view text) {
      given = setting.name;
      return setting.take(text);
    };
  }
}

void add_nccl_options(Command& command, PlanOptions& options) {
  analysis::NcclJob& nccl = options.nccl;
  command.option("--nccl", "ring|tree|alltoall|gin", nccl.patterns,
                 "Count NCCL's connections; separate several patterns with commas");
  Command settings;
  settings.add(
      {"--nccl-version", "VERSION", "Such as 2.27 (default: the newest)", [&nccl](std::string_view text) -> Status {
         nccl.minor_version = TRY(parse_nccl_minor(text));
         return {};
       }});
  settings.bounded("--qps-per-connection", nccl.qps_per_connection, 1, analysis::kMaxNcclQpsPerConnection,
                   "NCCL_IB_QPS_PER_CONNECTION (default 1)");
  settings.bounded("--channels", nccl.channels, 1, analysis::kMaxNcclChannels,
                   "'coll channels' in NCCL's log (default 16)");
  settings.bounded("--channels-per-peer", nccl.channels_per_peer, 1, analysis::kMaxNcclChannels,
                   "'p2p channels per peer' in NCCL's log (default: from the ranks)");
  settings.bounded("--nic-gbps", nccl.nic_gbps, 1, kMaxNicGbps, "The speed of a GPU's NIC in Gb/s (default 400)");
  settings.bounded("--group-ranks", nccl.group_ranks, 1, kMaxGroupRanks,
                   "Ranks in an expert group, for alltoall and gin (default: all)");
  settings.bounded("--group-procs", nccl.group_procs, 1, kMaxOnANode,
                   "A group's ranks on one node (default: as many as fit)");
  settings.bounded("--communicators", nccl.communicators, 1, kMaxCommunicators,
                   "Communicators (process groups) that each rank is in (default 1)");
  settings.flag("--pxn", nccl.pxn, "Assume that PXN shares all all-to-all connections");
  settings.flag("--no-flush", options.no_flush, "No flush QP: no GPUDirect, or NCCL_GDR_FLUSH_DISABLE=1");
  add_pattern_options(command, settings, options.nccl_option_given);

  Command gin;
  gin.bounded("--gin-contexts", nccl.gin.contexts, 1, kMaxGinContexts, "The program's ginContextCount (default 4)");
  gin.flag("--gin-proxy", nccl.gin.proxy, "GIN goes through the CPU proxy, not GDAKI");
  gin.flag("--gin-rail", nccl.gin.rail, "GIN connects a rank to only one rank of each node");
  add_pattern_options(command, gin, options.gin_option_given);
}

}  // namespace

Command plan_command() {
  Command command{.name = "plan",
                  .summary = "Count the QPs that a job will need, and say whether they fit",
                  .notes =
                      "Exits with 1 if the job does not fit. Examples:\n"
                      "  rdmatop plan --nodes 128 --procs 8\n"
                      "  rdmatop plan --nodes 128 --procs 8 --nics 8 --nccl alltoall --max-qp 131072\n"
                      "  rdmatop plan --nodes 128 --procs 8 --nics 8 --nccl alltoall,gin --group-ranks 64",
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
