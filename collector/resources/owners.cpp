#include "collector/resources/owners.hpp"

#include <utility>

namespace rdmatop::collector {
namespace {

Attribution less_direct(Attribution a, Attribution b) {
  for (const Attribution way : {Attribution::Elimination, Attribution::Remembered, Attribution::Context}) {
    if (a == way || b == way) return way;
  }
  return Attribution::Thread;
}

}  // namespace

std::optional<int> OwnerResolver::process_of(std::optional<int> thread) {
  if (!thread) return std::nullopt;
  const auto [known, added] = process_by_thread_.try_emplace(*thread);
  if (added) known->second = queries_.process_of_thread(*thread);
  return known->second;
}

std::optional<std::uint32_t> OwnerResolver::context_of(std::optional<std::uint32_t> ctxn,
                                                       std::optional<std::uint32_t> pdn) const {
  if (ctxn || !pdn) return ctxn;
  const auto found = context_by_pd_.find(*pdn);
  return found == context_by_pd_.end() ? std::nullopt : std::optional(found->second);
}

void OwnerResolver::claim(std::optional<std::uint32_t> context, std::optional<int> thread, Attribution attribution) {
  if (!context || claims_.contains(*context)) return;
  if (const auto pid = process_of(thread)) claims_[*context] = {*pid, queries_.start_ticks_of(*pid), attribution};
}

void OwnerResolver::update(const Inventory& inventory, const std::vector<Qp>& new_qps, bool rescan) {
  const std::map<std::uint32_t, Claim> earlier = std::exchange(claims_, {});
  process_by_thread_.clear();
  context_by_pd_.clear();
  std::set<std::uint32_t> contexts;
  for (const TrackedObject& context : Inventory::listed(inventory.contexts)) {
    if (context.ctxn) contexts.insert(*context.ctxn);
    claim(context.ctxn, context.thread, Attribution::Thread);
  }
  for (const TrackedObject& pd : Inventory::listed(inventory.pds)) {
    if (!pd.ctxn || !pd.pdn) continue;
    contexts.insert(*pd.ctxn);
    context_by_pd_[*pd.pdn] = *pd.ctxn;
  }
  for (const auto* objects : {&inventory.pds, &inventory.cqs, &inventory.mrs, &inventory.srqs}) {
    for (const TrackedObject& object : Inventory::listed(*objects)) {
      claim(context_of(object.ctxn, object.pdn), object.thread, Attribution::Context);
    }
  }
  for (const Qp& qp : new_qps) claim(context_of({}, qp.pdn), qp.pid, Attribution::Context);

  std::set<std::uint32_t> unclaimed;
  for (const std::uint32_t context : contexts) {
    if (claims_.contains(context)) continue;
    const auto before = earlier.find(context);
    // The start time distinguishes the process from a later one with the same PID.
    if (before != earlier.end() && before->second.start_ticks &&
        before->second.start_ticks == queries_.start_ticks_of(before->second.pid)) {
      Claim& kept = claims_[context] = before->second;
      kept.attribution = less_direct(kept.attribution, Attribution::Remembered);
    } else {
      unclaimed.insert(context);
    }
  }
  eliminate(unclaimed, rescan);
}

void OwnerResolver::eliminate(const std::set<std::uint32_t>& unclaimed, bool rescan) {
  if (unclaimed == searched_ && !rescan) return;
  searched_ = unclaimed;
  candidates_.clear();
  if (unclaimed.empty()) return;

  // A context is one opening of the device file, so only descriptors beyond a process's known contexts count.
  DeviceFileOwners owners = queries_.device_owners();
  for (const auto& [context, claimed] : claims_) --owners.descriptors_by_pid[claimed.pid];
  for (const auto& [pid, spare] : owners.descriptors_by_pid) {
    if (spare > 0) candidates_.push_back(pid);
  }
  if (!owners.complete || candidates_.size() != 1) return;
  const int pid = candidates_.front();
  if (std::cmp_less(owners.descriptors_by_pid[pid], unclaimed.size())) return;
  for (const std::uint32_t context : unclaimed)
    claims_[context] = {pid, queries_.start_ticks_of(pid), Attribution::Elimination};
  searched_.clear();
  candidates_.clear();
}

OwnerId OwnerResolver::owner_of_context(std::optional<std::uint32_t> context) const {
  if (!context) return {};
  const auto found = claims_.find(*context);
  return found == claims_.end() ? OwnerId{.candidates = candidates_} : OwnerId{OwnerKind::Process, found->second.pid};
}

OwnerId OwnerResolver::owner_of(const TrackedObject& object) {
  if (!object.kernel_module.empty()) return {.kind = OwnerKind::Kernel, .kernel_module = object.kernel_module};
  if (const auto pid = process_of(object.thread)) return {OwnerKind::Process, *pid};
  return owner_of_context(context_of(object.ctxn, object.pdn));
}

void OwnerResolver::resolve(std::vector<Qp>& qps) {
  for (Qp& qp : qps) {
    qp.pid = process_of(qp.pid);
    if (qp.pid) continue;
    if (const OwnerId owner_id = owner_of(qp); owner_id.kind == OwnerKind::Process) qp.pid = owner_id.pid;
  }
}

OwnerId OwnerResolver::owner_of(const Qp& qp) const {
  if (!qp.kernel_module.empty()) return {.kind = OwnerKind::Kernel, .kernel_module = qp.kernel_module};
  return qp.pid ? OwnerId{OwnerKind::Process, *qp.pid} : owner_of_context(context_of({}, qp.pdn));
}

Attribution OwnerResolver::attribution_of(int pid) const {
  Attribution weakest = Attribution::Thread;
  for (const auto& [context, claimed] : claims_) {
    if (claimed.pid == pid) weakest = less_direct(weakest, claimed.attribution);
  }
  return weakest;
}

}  // namespace rdmatop::collector
