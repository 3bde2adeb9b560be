#include "tui/demand.hpp"

#include <algorithm>
#include <tuple>

namespace rdmatop::tui {
namespace {

/// Whether the list differs from the device's QP count, and is too long for the slow sweep to reread in a second.
bool list_lags(const Device& device) {
  const std::uint64_t used = device.resources[ResourceKind::Qp].used.value_or(0);
  if (!device.qp_table || !device.qp_table->complete) return used > 0;
  const std::uint64_t listed = device.qp_table->qps.size();
  // Allow 1%: the counts never match while QPs are being created and destroyed.
  return std::max(listed, used) - std::min(listed, used) > used / 100 && used > kDefaultSlowSweep;
}

}  // namespace

Demand opening_demand(Duration interval, unsigned slow_sweep) {
  return {.interval = interval,
          .process_limits = true,
          .host_checks = true,
          .cable_period = kDefaultCablePeriod,
          .qp_listing = slow_sweep > 0 ? QpListing::Sweep : QpListing::None,
          .qp_queries_per_second = slow_sweep};
}

Demand demand_of(const Model& model, unsigned slow_sweep) {
  const ViewState& state = model.state();
  const bool lists_queues = state.page == Page::Qps || state.page == Page::Srqs;
  Demand demand = opening_demand(state.interval, lists_queues ? std::max(slow_sweep, kDefaultSlowSweep) : slow_sweep);
  if (state.page == Page::Links) demand.cable_period = kWatchedCablePeriod;
  if (state.page != Page::Qps || state.paused || state.overlay) return demand;
  const std::vector<Device>& devices = model.input().frame.snapshot().devices;
  if (std::any_of(devices.begin(), devices.end(), list_lags))
    demand.qp_queries_per_second = std::max(slow_sweep, kFastSweep);
  const std::size_t end = std::min(model.listing().size(), state.cursor().viewport.top + state.cursor().viewport.rows);
  for (std::size_t index = state.cursor().viewport.top; index < end; ++index) {
    Subject qp = model.listing().subject(index);
    demand.watched_qps.push_back({std::move(qp.device), static_cast<std::uint32_t>(qp.number), qp.port.value_or(1)});
  }
  // Sorted, so that the Demand stays the same when rows only change places.
  std::sort(demand.watched_qps.begin(), demand.watched_qps.end(), [](const QpKey& a, const QpKey& b) {
    return std::tie(a.device, a.qpn, a.port) < std::tie(b.device, b.qpn, b.port);
  });
  return demand;
}

}  // namespace rdmatop::tui
