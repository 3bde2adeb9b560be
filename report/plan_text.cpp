#include <fmt/format.h>

#include "core/text.hpp"
#include "core/units.hpp"
#include "report/plan.hpp"
#include "report/text_table.hpp"

namespace rdmatop::report {
namespace {

TextTable::Cell plan_fits_cell(const analysis::Fit& fit) {
  if (!fit.fits) return TextTable::unknown();
  return *fit.fits ? TextTable::Cell("yes", Tone::Good) : TextTable::Cell("no", Tone::Critical);
}

TextTable::Cell plan_max_nodes_cell(const analysis::Fit& fit) {
  if (!fit.max_nodes) return TextTable::unknown();
  return *fit.max_nodes == analysis::kMaxPlanNodes ? "any" : format_count(*fit.max_nodes);
}

std::string largest_cluster_text(std::uint64_t nodes) {
  if (nodes == analysis::kMaxPlanNodes) return "  Any number of nodes fits.\n";
  if (nodes == 0) return "  No number of nodes fits.\n";
  return fmt::format("  The largest cluster that fits has {}.\n", count_of(nodes, "node"));
}

std::string plan_verdict(const analysis::Plan& plan, const TextStyle& style) {
  const analysis::PlanRequest& request = plan.request;
  const std::string need =
      fmt::format("{} needs {} a NIC", plan.nccl ? "NCCL" : fmt::format("a full {} mesh", name_of(request.transport)),
                  count_of(plan.qps_per_nic, "QP"));
  std::string text;
  if (request.limit) {
    const analysis::QpLimit& limit = *request.limit;
    text = fmt::format("{}  {}, of {} ({})\n",
                       *plan.fit.fits ? style.paint("FITS", Tone::Good) : style.paint("DOES NOT FIT", Tone::Critical),
                       need, format_count(limit.qps),
                       limit.device.empty() ? "--max-qp" : "advertised by " + printable(limit.device));
    text += largest_cluster_text(*plan.fit.max_nodes);
  } else {
    text = fmt::format("{}  {}; give --max-qp, as no local device states a limit\n",
                       style.paint("NOT COMPARED", Tone::Strong), need);
  }
  text += style.wrap("  ", plan.recommendation);
  for (const std::string& caution : plan.cautions) text += style.wrap("  Caution: ", caution);
  return text;
}

/// The values of the formula's letters.
std::string nccl_values_text(const analysis::NcclPlan& nccl, const analysis::NcclJob& settings) {
  const bool all_to_all = settings.uses(analysis::NcclPattern::AllToAll);
  const bool collectives = settings.uses(analysis::NcclPattern::Ring) || settings.uses(analysis::NcclPattern::Tree);
  std::vector<std::string> given;
  if (all_to_all || collectives)
    given.push_back("q = " + count_of(settings.qps_per_connection, "QP") + " a connection");
  if (collectives) given.push_back("C = " + count_of(settings.channels, "channel"));
  if (settings.group_ranks) {
    given.push_back(fmt::format("G = {} a group, L = {} of them on a node", count_of(nccl.group.ranks(), "rank"),
                                format_count(nccl.group.procs)));
  }
  if (all_to_all) given.push_back("p = " + count_of(nccl.channels_per_peer, "channel") + " a peer");
  if (settings.uses(analysis::NcclPattern::Gin)) {
    given.push_back(fmt::format("X = {} ({}), each a mesh of T = {}{}", count_of(settings.gin.contexts, "GIN context"),
                                settings.gin.proxy ? "proxy" : "GDAKI", count_of(nccl.gin_mesh_ranks, "rank"),
                                settings.gin.rail ? " on one rail" : ""));
  }
  given.push_back(count_of(settings.communicators, "communicator"));
  given.emplace_back(settings.flush_qp ? "a flush QP" : "no flush QP");
  if (all_to_all) given.emplace_back(settings.pxn ? "PXN at its best" : "no PXN");
  return join(given, ", ");
}

std::string nccl_plan_text(const analysis::NcclPlan& nccl, const analysis::NcclJob& settings, const TextStyle& style) {
  std::vector<std::string> patterns;
  patterns.reserve(settings.patterns.size());
  for (const analysis::NcclPattern pattern : settings.patterns) patterns.emplace_back(name_of(pattern));
  std::string text =
      fmt::format("{} ({})\n", style.paint("NCCL " + join(patterns, " + "), Tone::Strong), analysis::kNcclBasis);
  text += fmt::format("  {}\n  = {} a NIC{}, with {}\n", nccl.formula, count_of(nccl.qps.per_nic, "QP"),
                      nccl.qps.most_per_nic > nccl.qps.per_nic
                          ? fmt::format(" ({} at worst)", format_count(nccl.qps.most_per_nic))
                          : "",
                      count_of(nccl.qps.cqs_per_nic, "CQ"));
  text += style.wrap("  ", nccl_values_text(nccl, settings));
  if (settings.uses(analysis::NcclPattern::AllToAll) && !settings.channels_per_peer && nccl.group.nodes > 1) {
    text += style.wrap("  ", fmt::format("p is {}. If NCCL's log has another 'p2p channels per peer', give it as "
                                         "--channels-per-peer.",
                                         nccl.channels_per_peer_basis));
  }
  text += style.wrap("  Not counted: ", join(nccl.not_counted, ", ") + ".");
  TextTable savings({{"CHANGE"}, {"SAVES", Align::Right}, {"LEAVES", Align::Right}, {"THE CATCH"}});
  for (const analysis::NcclSaving& saving : nccl.savings) {
    savings.add({saving.setting, format_count(saving.qps_saved), format_count(saving.qps_per_nic), saving.cost});
  }
  if (!savings.empty()) text += "\n" + savings.render(style, "  ");
  return text + "\n" + style.wrap("  ", analysis::kNcclHasNoXrc);
}

std::string mesh_plan_text(const analysis::Plan& plan, const TextStyle& style) {
  TextTable table({{""},
                   {"FORMULA"},
                   {"QPS/NODE", Align::Right},
                   {"QPS/NIC", Align::Right},
                   {"FITS"},
                   {"MAX NODES", Align::Right}});
  std::string abilities;
  for (const analysis::MeshPlan& mesh : plan.meshes) {
    const analysis::MeshTransportInfo& info = analysis::transport_info(mesh.transport);

    table.add({name_of(mesh.transport), info.formula, format_count(mesh.qps.per_node), format_count(mesh.qps.per_nic),
               plan_fits_cell(mesh.fit), plan_max_nodes_cell(mesh.fit)});
    abilities +=
        style.wrap(fmt::format("  {:<5}", name_of(mesh.transport)), fmt::format("{} {}", info.can, info.cannot));
  }
  return fmt::format("{} (every process to every process on the other nodes)\n{}\n{}",
                     style.paint("Full mesh", Tone::Strong), table.render(style, "  "), abilities);
}

}  // namespace

std::string plan_text(const analysis::Plan& plan, const TextStyle& style) {
  const analysis::JobShape& shape = plan.request.shape;
  std::string text = plan_verdict(plan, style);
  text += fmt::format("\nN = {}, each with M = {} and K = {}\n\n", count_of(shape.nodes, "node"),
                      count_of(shape.procs, "process", "processes"), count_of(shape.nics, "NIC"));
  if (plan.nccl) text += nccl_plan_text(*plan.nccl, *plan.request.nccl, style) + "\n";
  return text + mesh_plan_text(plan, style);
}

}  // namespace rdmatop::report
