#include "analysis/plan/advice.hpp"

#include <fmt/format.h>

#include "catalog/drivers.hpp"
#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

constexpr std::string_view kWhoHasXrc = "MVAPICH2 and libfabric have XRC; UCX has DC, which has the same purpose";

std::string mesh_recommendation(const Plan& plan) {
  const MeshPlan& rc = plan.mesh(MeshTransport::Rc);
  const MeshPlan& xrc = plan.mesh(MeshTransport::Xrc);
  if (plan.request.shape.other_nodes() == 0) return "One node needs no connection over the network.";
  if (!plan.request.limit) {
    const std::string otherwise =
        xrc.qps.per_nic < rc.qps.per_nic
            ? fmt::format("XRC needs {} ({}).", format_count(xrc.qps.per_nic), kWhoHasXrc)
            : "only UD needs fewer: XRC saves nothing with fewer than three processes a node.";
    return fmt::format("Use RC if a NIC can hold {}. If not, {}", count_of(rc.qps.per_nic, "QP"), otherwise);
  }
  if (*rc.fit.fits) return "Use RC: it fits, does every operation, and is the easiest to debug.";
  if (*xrc.fit.fits) return fmt::format("Use XRC, which fits and does all that RC does. {}.", kWhoHasXrc);
  if (*plan.mesh(MeshTransport::Ud).fit.fits) {
    return "Only UD fits a full mesh. To keep reliable delivery, connect peers on first use, add NICs, or use DC "
           "through UCX.";
  }
  return "No transport fits: a NIC has more processes than QPs. Run fewer processes a node, or add NICs.";
}

std::string nccl_recommendation(const Plan& plan) {
  const PlanRequest& request = plan.request;
  if (!request.limit) return fmt::format("Check that a NIC can hold {}.", count_of(plan.qps_per_nic, "QP"));
  if (*plan.fit.fits) return "No setting has to change.";
  const std::uint64_t limit = request.limit->qps;
  std::string hope;
  for (const NcclSaving& saving : plan.nccl->savings) {
    if (saving.qps_per_nic > limit) break;
    const std::string leaves = count_of(saving.qps_per_nic, "QP");
    if (saving.kind == SavingKind::Risky) continue;
    if (saving.kind == SavingKind::Certain) {
      return fmt::format("One change is enough: {} leaves {} a NIC ({}).{}", saving.setting, leaves, saving.cost, hope);
    }
    hope = fmt::format(" PXN, which NCCL uses where it can, may bring the job as it is down to {}.", leaves);
  }
  const std::uint64_t least = nccl_qps(request.shape, with_certain_savings(*request.nccl)).per_nic;
  if (least <= limit) {
    return fmt::format("No single change is sure to be enough; together they leave {} a NIC.{}", count_of(least, "QP"),
                       hope);
  }
  return fmt::format(
      "Even with every safe change a NIC may need {}. Use fewer or smaller communicators, or more NICs.{}",
      count_of(least, "QP"), hope);
}

}  // namespace

std::string plan_recommendation(const Plan& plan) {
  return plan.nccl ? nccl_recommendation(plan) : mesh_recommendation(plan);
}

std::vector<std::string> plan_cautions(const Plan& plan) {
  std::vector<std::string> cautions;
  if (!plan.fit.fits.value_or(false)) return cautions;
  const QpLimit& limit = *plan.request.limit;
  if (plan.nccl && plan.nccl->qps.most_per_nic > limit.qps) {
    cautions.push_back(
        fmt::format("The worst case, {} a NIC, does not fit.", count_of(plan.nccl->qps.most_per_nic, "QP")));
  }
  if (!limit.device.empty() &&
      static_cast<double>(plan.qps_per_nic) > static_cast<double>(limit.qps) * kTrustedShareOfMaxQp) {
    cautions.push_back(
        fmt::format("This is over half of what {} advertises, and firmware has been seen to stop at half. Measure an "
                    "idle NIC with 'rdmatop probe capacity' and give the result as --max-qp.",
                    limit.device));
  }
  return cautions;
}

}  // namespace rdmatop::analysis
