#include "collector/resources/shares.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace rdmatop::collector {
namespace {

using HoldersByOwner = std::map<Owner, Holder>;
using HolderCount = std::optional<std::uint64_t> Holder::*;

struct CountedKind {
  Inventory::Objects Inventory::* objects;
  HolderCount count;
};
constexpr CountedKind kCountedKinds[] = {
    {&Inventory::contexts, &Holder::contexts}, {&Inventory::pds, &Holder::pds},
    {&Inventory::cqs, &Holder::cqs},           {&Inventory::mrs, &Holder::mrs},
    {&Inventory::srqs, &Holder::srqs},         {&Inventory::cm_ids, &Holder::cm_ids}};

template <class Visit>
void for_each_pd_estimate(const Inventory& inventory, Visit visit) {
  std::map<std::optional<std::uint32_t>, std::uint64_t> other_users;
  for (const auto* objects : {&inventory.mrs, &inventory.srqs}) {
    for (const TrackedObject& object : Inventory::listed(*objects)) {
      if (object.pdn) ++other_users[object.pdn];
    }
  }
  for (const TrackedObject& pd : Inventory::listed(inventory.pds)) {
    visit(pd, pd.use_count - std::min(pd.use_count, other_users[pd.pdn]));
  }
}

std::uint64_t qps_of_all(const HoldersByOwner& holders) {
  std::uint64_t sum = 0;
  for (const auto& [owner, holder] : holders) sum += holder.qps;
  return sum;
}

/// Address handles, memory windows and unlisted MRs use a PD too. A QP uses CQs twice, which bounds the estimate;
/// what is still too much is taken off all in proportion.
void fit_to_total(const Inventory& inventory, OwnerResolver& owners, std::uint64_t total, HoldersByOwner& holders) {
  if (inventory.cqs && qps_of_all(holders) > total) {
    std::map<Owner, std::uint64_t> cq_uses;
    for (const TrackedObject& cq : *inventory.cqs) cq_uses[owners.owner_of(cq)] += cq.use_count;
    for (auto& [owner, holder] : holders) holder.qps = std::min(holder.qps, (cq_uses[owner] + 1) / 2);
  }
  const std::uint64_t sum = qps_of_all(holders);
  if (sum <= total) return;
  std::uint64_t claimed = 0;
  std::uint64_t given = 0;
  for (auto& [owner, holder] : holders) {
    // Rounding the running sum makes the shares add up.
    claimed += holder.qps;
    holder.qps =
        std::llround(static_cast<double>(claimed) / static_cast<double>(sum) * static_cast<double>(total)) - given;
    given += holder.qps;
  }
}

std::vector<Holder> with_other_objects(const Inventory& inventory, OwnerResolver& owners, HoldersByOwner holders,
                                       bool exact) {
  for (const CountedKind& kind : kCountedKinds) {
    for (const TrackedObject& object : Inventory::listed(inventory.*kind.objects)) {
      Holder& holder = holders[owners.owner_of(object)];
      holder.*kind.count = (holder.*kind.count).value_or(0) + 1;
      if (kind.count == &Holder::mrs) holder.mr_bytes = holder.mr_bytes.value_or(0) + object.bytes;
    }
  }
  std::vector<Holder> list;
  for (auto& [owner, holder] : holders) {
    for (const CountedKind& kind : kCountedKinds) {
      if (inventory.*kind.objects) holder.*kind.count = (holder.*kind.count).value_or(0);
    }
    if (inventory.mrs) holder.mr_bytes = holder.mr_bytes.value_or(0);
    holder.kind = owner.kind;
    holder.process.pid = owner.pid;
    holder.kernel_module = owner.kernel_module;
    holder.candidates = owner.candidates;
    holder.attribution = owners.attribution_of(owner.pid);
    holder.exact = exact;
    list.push_back(std::move(holder));
  }
  std::stable_sort(list.begin(), list.end(), [](const Holder& a, const Holder& b) { return a.qps > b.qps; });
  return list;
}

}  // namespace

std::uint64_t estimated_qps(const Inventory& inventory) {
  std::uint64_t sum = 0;
  for_each_pd_estimate(inventory, [&](const TrackedObject&, std::uint64_t qps) { sum += qps; });
  return sum;
}

std::vector<Holder> estimate_holders(const Inventory& inventory, OwnerResolver& owners, QpTotal total) {
  HoldersByOwner holders;
  for_each_pd_estimate(inventory,
                       [&](const TrackedObject& pd, std::uint64_t qps) { holders[owners.owner_of(pd)].qps += qps; });
  fit_to_total(inventory, owners, total.most, holders);
  // XRC TGT QPs have no PD, so only a list can tell whose they are.
  if (const std::uint64_t sum = qps_of_all(holders); sum < total.least) holders[Owner{}].qps += total.least - sum;
  return with_other_objects(inventory, owners, std::move(holders), false);
}

std::vector<Holder> count_holders(const Inventory& inventory, OwnerResolver& owners, const std::vector<Qp>& qps) {
  HoldersByOwner holders;
  // Neighbours mostly have one owner, who is looked up once for the run.
  for (auto run = qps.begin(); run != qps.end();) {
    const auto end = std::find_if(run, qps.end(), [&](const Qp& qp) {
      return qp.pid != run->pid || qp.pdn != run->pdn || qp.kernel_module != run->kernel_module;
    });
    holders[owners.owner_of(*run)].qps += end - run;
    run = end;
  }
  return with_other_objects(inventory, owners, std::move(holders), true);
}

}  // namespace rdmatop::collector
