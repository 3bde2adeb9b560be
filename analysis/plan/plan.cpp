#include "analysis/plan/plan.hpp"

#include <fmt/format.h>

#include <functional>

#include "analysis/plan/advice.hpp"
#include "analysis/plan/gin.hpp"
#include "analysis/plan/peer_channels.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

/// `qps_per_nic` may fall as the nodes grow only while NCCL still drops channels.
Fit fit_of(const PlanRequest& request, const std::function<std::uint64_t(const JobShape&)>& qps_per_nic) {
  if (!request.limit) return {};
  const auto fits = [&](std::uint64_t nodes) {
    const std::uint64_t qps = qps_per_nic({nodes, request.shape.procs, request.shape.nics});
    return qps < kUncountable && qps <= request.limit->qps;
  };
  std::uint64_t fitting = kRanksOfSettledChannels + 1;
  if (!fits(fitting)) {
    while (fitting > 0 && !fits(fitting)) --fitting;
    return {fits(request.shape.nodes), fitting};
  }
  for (std::uint64_t too_many = kMaxPlanNodes + 1; too_many - fitting > 1;) {
    const std::uint64_t middle = fitting + (too_many - fitting) / 2;
    if (fits(middle)) {
      fitting = middle;
    } else {
      too_many = middle;
    }
  }
  return {fits(request.shape.nodes), fitting};
}

MeshPlan plan_mesh(const PlanRequest& request, MeshTransport transport) {
  const JobShape& shape = request.shape;
  MeshPlan mesh{.transport = transport,
                .qps = mesh_qps(transport, shape),
                .fit = fit_of(request, [&](const JobShape& tried) { return mesh_qps(transport, tried).per_nic; })};
  if (transport == MeshTransport::Xrc) {
    mesh.quoted_formula = "N x M";
    mesh.quoted_per_node = capped_product({shape.nodes, shape.procs});
  } else if (transport != MeshTransport::Ud) {
    mesh.quoted_formula = "N x M x M";
    mesh.quoted_per_node = capped_product({shape.nodes, shape.procs, shape.procs});
  }
  return mesh;
}

NcclPlan plan_nccl(const PlanRequest& request, const NcclJob& settings) {
  const JobShape& shape = request.shape;
  NcclPlan nccl{.qps = nccl_qps(shape, settings),
                .formula = nccl_formula(shape, settings),
                .group = rank_group(shape, settings),
                .channels_per_peer = peer_channels(shape, settings),
                .channels_per_peer_basis = peer_channels_basis(shape, settings),
                .gin_mesh_ranks = gin_mesh_ranks(shape, settings),
                .not_counted = nccl_not_counted(settings),
                .fit = fit_of(request, [&](const JobShape& tried) { return nccl_qps(tried, settings).per_nic; }),
                .savings = nccl_savings(shape, settings)};
  // A cluster that is smaller than one group cannot run the job.
  if (settings.group_ranks && nccl.fit.max_nodes && *nccl.fit.max_nodes < nccl.group.nodes) nccl.fit.max_nodes = 0;
  return nccl;
}

std::uint64_t greatest_count(const Plan& plan) {
  std::uint64_t greatest = plan.nccl ? plan.nccl->qps.most_per_nic : 0;
  for (const MeshPlan& mesh : plan.meshes) {
    greatest = std::max({greatest, mesh.qps.per_node, mesh.quoted_per_node.value_or(0)});
  }
  return greatest;
}

}  // namespace

std::optional<QpLimit> smallest_qp_limit(const Snapshot& snapshot) {
  std::optional<QpLimit> smallest;
  for (const Device& device : snapshot.devices) {
    const std::uint64_t limit = device.resources[ResourceKind::Qp].limit.value_or(0);
    if (device.management_only || limit == 0) continue;
    if (!smallest || limit < smallest->qps) smallest = QpLimit{limit, device.name};
  }
  return smallest;
}

Result<Plan> make_plan(const PlanRequest& request) {
  if (request.nccl) TRY(check_nccl_job(request.shape, *request.nccl));
  Plan plan{.request = request};
  for (const MeshTransport transport : all_of_enum<MeshTransport>()) {
    plan.meshes.push_back(plan_mesh(request, transport));
  }
  if (request.nccl) plan.nccl = plan_nccl(request, *request.nccl);
  if (greatest_count(plan) >= kUncountable) {
    return Error{
        fmt::format("this job would need {} QPs or more, which is too many to count", format_count(kUncountable)),
        "--procs and --nics are for one node, not for the whole job"};
  }
  plan.qps_per_nic = plan.nccl ? plan.nccl->qps.per_nic : plan.mesh(request.transport).qps.per_nic;
  plan.fit = plan.nccl ? plan.nccl->fit : plan.mesh(request.transport).fit;
  plan.recommendation = plan_recommendation(plan);
  plan.cautions = plan_cautions(plan);
  return plan;
}

}  // namespace rdmatop::analysis
