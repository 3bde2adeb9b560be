#include "collector/resources/qp_lister.hpp"

#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

namespace rdmatop::collector {
namespace {

/// Only QP 0 and 1 exist once for each port. Any other keeps its identity when it gains a port on leaving RESET.
std::uint32_t identity_of(const Qp& qp) {
  const bool one_per_port = qp.type == QpType::Smi || qp.type == QpType::Gsi;
  return qp.qpn << 8 | (one_per_port ? qp.port.value_or(0) : 0);
}

/// About the size of one QP in a netlink dump.
constexpr std::size_t kBytesPerQp = 84;

/// Half a second's budget for each read: smaller buffers would only make the kernel walk its table more often.
std::size_t read_bytes_for(unsigned queries_per_second) {
  const std::size_t kernels_smallest_buffer = std::min(::getpagesize(), 8192);
  return std::clamp(queries_per_second / 2 * kBytesPerQp, kernels_smallest_buffer, NetlinkSocket::kLargestRead);
}

}  // namespace

void order_and_deduplicate(std::vector<Qp>& qps) {
  const auto out_of_order = [](const Qp& a, const Qp& b) { return identity_of(a) >= identity_of(b); };
  if (std::adjacent_find(qps.begin(), qps.end(), out_of_order) == qps.end()) return;
  // Sorting positions, not QPs, is much faster with hundreds of thousands of them.
  std::vector<std::uint64_t> order(qps.size());
  for (std::size_t i = 0; i < qps.size(); ++i) order[i] = std::uint64_t{identity_of(qps[i])} << 32 | i;
  std::sort(order.begin(), order.end());
  std::vector<Qp> ordered;
  ordered.reserve(qps.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const bool superseded = i + 1 < order.size() && order[i + 1] >> 32 == order[i] >> 32;
    if (!superseded) ordered.push_back(std::move(qps[order[i] & 0xffffffff]));
  }
  qps = std::move(ordered);
}

Status QpLister::start_pass(const Demand& demand, std::uint64_t total) {
  QpPass::Plan plan{*location_.netlink_index, location_.netlink_ports, total, unpaced_};
  if (!unpaced_) plan.read_bytes = read_bytes_for(demand.qp_queries_per_second);
  pass_ = TRY(QpPass::start(plan));
  pass_steps_ = 0;
  pass_started_at_ = mono_now();
  seen_.clear();
  return {};
}

Result<std::vector<Qp>> QpLister::advance(const Demand& demand, std::uint64_t total, MonoTime deadline,
                                          Heartbeat& progress) {
  const bool wanted = demand.qp_device.empty() || demand.qp_device == location_.name;
  const QpListing listing = wanted ? demand.qp_listing : QpListing::None;
  if (std::exchange(listing_, listing) != listing) {
    unpaced_ = listing == QpListing::Exact;
    if (listing != QpListing::Sweep) pass_.reset();
    if (listing == QpListing::None) table_.reset();
  }
  pass_ended_ = false;
  std::vector<Qp> qps;
  if (listing == QpListing::None) return qps;

  // The kernel fills a whole buffer at a time, and is always one buffer ahead of what has been read.
  const auto per_read =
      static_cast<double>(std::min(total, read_bytes_for(demand.qp_queries_per_second) / kBytesPerQp));
  const double needed = pass_ ? per_read : std::min(static_cast<double>(total), 2 * per_read);
  budget_.refill(mono_now(), demand.qp_queries_per_second, std::max<Duration>(demand.interval, 1s), needed);
  if (!unpaced_ && (!budget_.allows(needed) || demand.qp_queries_per_second == 0)) return qps;

  if (!pass_) {
    TRY(start_pass(demand, total));
    budget_.reserve(unpaced_ ? 0 : per_read);
  }
  ++pass_steps_;
  if (unpaced_) qps.reserve(total + total / 64);
  do {
    if (const Status stepped = pass_->step(qps); !stepped) {
      pass_.reset();
      return stepped.error();
    }
    progress.beat();
  } while (!pass_->finished() && mono_now() < deadline &&
           (unpaced_ || budget_.allows(static_cast<double>(qps.size()) + per_read) || qps.size() >= total));
  if (!unpaced_) budget_.spend(static_cast<double>(qps.size()));
  if (pass_->finished()) {
    pass_.reset();
    budget_.release();
    pass_ended_ = true;
    unpaced_ = false;
  }
  return qps;
}

void QpLister::merge(std::vector<Qp> qps, std::uint64_t total, const Inventory::Objects& pds) {
  if (listing_ == QpListing::None) return;
  std::set<std::optional<std::uint32_t>> living_pds;
  for (const TrackedObject& pd : Inventory::listed(pds)) living_pds.insert(pd.pdn);
  const auto orphaned = [&](const Qp& qp) { return pds && qp.pdn && !living_pds.contains(qp.pdn); };
  if (qps.empty() && !pass_ended_ && table_ && std::none_of(table_->qps.begin(), table_->qps.end(), orphaned)) return;
  if (!just_listed_all()) {
    std::transform(qps.begin(), qps.end(), std::back_inserter(seen_), identity_of);
    if (table_) qps.insert(qps.begin(), table_->qps.begin(), table_->qps.end());
    std::erase_if(qps, orphaned);
  }
  if (pass_ended_ && !just_listed_all()) {
    std::sort(seen_.begin(), seen_.end());
    std::erase_if(qps, [&](const Qp& qp) { return !std::binary_search(seen_.begin(), seen_.end(), identity_of(qp)); });
  }
  order_and_deduplicate(qps);

  auto table = std::make_shared<QpTable>();
  table->counts = count_by_type_and_state(qps);
  table->complete = pass_ended_ || (table_ && table_->complete);
  table->coverage = qps.size() >= total ? 1 : static_cast<double>(qps.size()) / static_cast<double>(total);
  table->oldest_read_at = qps.empty() ? mono_now() : pass_ended_ || !table_ ? pass_started_at_ : table_->oldest_read_at;
  table->newest_read_at = mono_now();
  table->qps = std::move(qps);
  table_ = std::move(table);
}

}  // namespace rdmatop::collector
