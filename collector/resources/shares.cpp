#include "collector/resources/shares.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace rdmatop::collector {
namespace {

using OwnersById = std::map<OwnerId, Owner>;
using OwnerCount = std::optional<std::uint64_t> Owner::*;

struct CountedKind {
  Inventory::Objects Inventory::* objects;
  OwnerCount count;
};
constexpr CountedKind kCountedKinds[] = {
    {&Inventory::contexts, &Owner::contexts}, {&Inventory::pds, &Owner::pds},   {&Inventory::cqs, &Owner::cqs},
    {&Inventory::mrs, &Owner::mrs},           {&Inventory::srqs, &Owner::srqs}, {&Inventory::cm_ids, &Owner::cm_ids}};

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

std::uint64_t qps_of_all(const OwnersById& owners) {
  std::uint64_t sum = 0;
  for (const auto& [owner_id, owner] : owners) sum += owner.qps;
  return sum;
}

/// Address handles, memory windows and unlisted MRs use a PD too. A QP uses CQs twice, which bounds the estimate;
/// any remaining excess is taken from all owners in proportion.
void fit_to_total(const Inventory& inventory, OwnerResolver& resolver, std::uint64_t total, OwnersById& owners) {
  if (inventory.cqs && qps_of_all(owners) > total) {
    std::map<OwnerId, std::uint64_t> cq_uses;
    for (const TrackedObject& cq : *inventory.cqs) cq_uses[resolver.owner_of(cq)] += cq.use_count;
    for (auto& [owner_id, owner] : owners) owner.qps = std::min(owner.qps, (cq_uses[owner_id] + 1) / 2);
  }
  const std::uint64_t sum = qps_of_all(owners);
  if (sum <= total) return;
  std::uint64_t claimed = 0;
  std::uint64_t given = 0;
  for (auto& [owner_id, owner] : owners) {
    // Rounding the running sum makes the shares add up.
    claimed += owner.qps;
    owner.qps =
        std::llround(static_cast<double>(claimed) / static_cast<double>(sum) * static_cast<double>(total)) - given;
    given += owner.qps;
  }
}

std::vector<Owner> with_other_objects(const Inventory& inventory, OwnerResolver& resolver, OwnersById owners,
                                      bool exact) {
  for (const CountedKind& kind : kCountedKinds) {
    for (const TrackedObject& object : Inventory::listed(inventory.*kind.objects)) {
      Owner& owner = owners[resolver.owner_of(object)];
      owner.*kind.count = (owner.*kind.count).value_or(0) + 1;
      if (kind.count == &Owner::mrs) owner.mr_bytes = owner.mr_bytes.value_or(0) + object.bytes;
    }
  }
  std::vector<Owner> list;
  for (auto& [owner_id, owner] : owners) {
    for (const CountedKind& kind : kCountedKinds) {
      if (inventory.*kind.objects) owner.*kind.count = (owner.*kind.count).value_or(0);
    }
    if (inventory.mrs) owner.mr_bytes = owner.mr_bytes.value_or(0);
    owner.kind = owner_id.kind;
    owner.process.pid = owner_id.pid;
    owner.kernel_module = owner_id.kernel_module;
    owner.candidates = owner_id.candidates;
    owner.attribution = resolver.attribution_of(owner_id.pid);
    owner.exact = exact;
    list.push_back(std::move(owner));
  }
  std::stable_sort(list.begin(), list.end(), [](const Owner& a, const Owner& b) { return a.qps > b.qps; });
  return list;
}

}  // namespace

std::uint64_t estimated_qps(const Inventory& inventory) {
  std::uint64_t sum = 0;
  for_each_pd_estimate(inventory, [&](const TrackedObject&, std::uint64_t qps) { sum += qps; });
  return sum;
}

std::vector<Owner> estimate_owners(const Inventory& inventory, OwnerResolver& resolver, QpTotal total) {
  OwnersById owners;
  for_each_pd_estimate(inventory,
                       [&](const TrackedObject& pd, std::uint64_t qps) { owners[resolver.owner_of(pd)].qps += qps; });
  fit_to_total(inventory, resolver, total.most, owners);
  // XRC TGT QPs have no PD, so only a list can tell whose they are.
  if (const std::uint64_t sum = qps_of_all(owners); sum < total.least) owners[OwnerId{}].qps += total.least - sum;
  return with_other_objects(inventory, resolver, std::move(owners), false);
}

std::vector<Owner> count_owners(const Inventory& inventory, OwnerResolver& resolver, const std::vector<Qp>& qps) {
  OwnersById owners;
  // Consecutive QPs mostly have the same owner, so look it up once for each run of them.
  for (auto run = qps.begin(); run != qps.end();) {
    const auto end = std::find_if(run, qps.end(), [&](const Qp& qp) {
      return qp.pid != run->pid || qp.pdn != run->pdn || qp.kernel_module != run->kernel_module;
    });
    owners[resolver.owner_of(*run)].qps += end - run;
    run = end;
  }
  return with_other_objects(inventory, resolver, std::move(owners), true);
}

}  // namespace rdmatop::collector
