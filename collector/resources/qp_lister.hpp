#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "collector/device_location.hpp"
#include "collector/netlink/replies.hpp"
#include "collector/resources/qp_pass.hpp"
#include "collector/resources/query_budget.hpp"
#include "core/source.hpp"
#include "os/heartbeat.hpp"

namespace rdmatop::collector {

/// Keeps one device's QP table as fresh as a Demand asks, and no fresher.
class QpLister {
 public:
  explicit QpLister(DeviceLocation location) : location_(std::move(location)) {}

  /// Queries QPs until the budget is spent, the pass ends or `deadline` comes. They still name their creating threads.
  Result<std::vector<Qp>> advance(const Demand& demand, std::uint64_t total, MonoTime deadline, Heartbeat& progress);
  /// Adds what advance() gave, with owners resolved, to the table. QPs whose PD is gone leave it at once, without
  /// waiting for the sweep to reach them.
  void merge(std::vector<Qp> qps, std::uint64_t total, const Inventory::Objects& pds);

  std::shared_ptr<const QpTable> table() const { return table_; }
  /// Whether the last advance() listed every QP in one call.
  bool just_listed_all() const { return pass_ended_ && pass_steps_ == 1; }

 private:
  Status start_pass(const Demand& demand, std::uint64_t total);

  DeviceLocation location_;
  QpListing listing_ = QpListing::None;
  bool unpaced_ = false;  ///< This pass is for an exact list, and ignores the budget.
  std::optional<QpPass> pass_;
  bool pass_ended_ = false;
  int pass_steps_ = 0;
  MonoTime pass_started_at_;
  /// The QPNs and ports seen in this pass. At its end, all others are dropped from the table.
  std::vector<std::uint32_t> seen_;
  QueryBudget budget_;
  std::shared_ptr<const QpTable> table_;
};

/// Orders by QPN and port, and keeps the last of each QP.
void order_and_deduplicate(std::vector<Qp>& qps);

}  // namespace rdmatop::collector
