#include "collector/resources/qp_pass.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <utility>

namespace rdmatop::collector {
namespace {

/// Below this the dump is as fast as a scan.
constexpr std::uint64_t kFewestQpsToScan = 16'000;
constexpr std::uint32_t kScanStep = 256;
constexpr std::uint32_t kQpNumbers = 1U << 24;
constexpr std::uint32_t kWidestGapToFill = 512;

std::vector<std::uint32_t> numbers_from(std::uint32_t first, std::uint32_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace

QpPass::QpPass(const Plan& plan, RdmaNetlink dump, RdmaNetlink by_number)
    : plan_(plan), dump_(std::move(dump)), by_number_(std::move(by_number)) {}

Result<QpPass> QpPass::start(const Plan& plan) {
  RdmaNetlink dump = TRY(RdmaNetlink::open());
  RdmaNetlink by_number = TRY(RdmaNetlink::open());
  TRY(dump.start_qp_dump(plan.device));
  return QpPass(plan, std::move(dump), std::move(by_number));
}

Status QpPass::step(std::vector<Qp>& qps) {
  if (phase_ == Phase::Scan) return scan(qps);
  const bool first = phase_ == Phase::FirstBuffer;
  const std::size_t first_new = qps.size();
  phase_ = Phase::Dump;
  TRY(read_dump(qps));
  const bool scan_pays = plan_.may_scan && plan_.ports == 1 && plan_.expected_qps >= kFewestQpsToScan;
  if (first && scan_pays && !finished() && last_dumped_) begin_scan(first_new, qps);
  return {};
}

Status QpPass::read_dump(std::vector<Qp>& qps) {
  const std::size_t first_new = qps.size();
  if (TRY(dump_.read_qp_dump(qps, plan_.read_bytes))) phase_ = Phase::Finished;
  if (qps.size() == first_new) return {};
  const std::uint32_t first = qps[first_new].qpn;
  const auto previous = std::exchange(last_dumped_, qps.back().qpn);
  if (previous) fill_gap(*previous, first, qps);
  return {};
}

/// The dump resumes by position, so for each earlier QP destroyed between two buffers it skips one that still exists.
void QpPass::fill_gap(std::uint32_t after, std::uint32_t before, std::vector<Qp>& qps) {
  if (before <= after + 1) return;
  const auto numbers = numbers_from(after + 1, std::min(before - after - 1, kWidestGapToFill));
  // A kernel that cannot be asked by number still has its dump, so a failure here does not fail the pass.
  for (int port = 1; port <= plan_.ports; ++port)
    std::ignore = by_number_.qps_by_number(plan_.device, port, numbers, qps);
}

void QpPass::begin_scan(std::size_t first_new, std::vector<Qp>& qps) {
  const std::array special{special_qp_number(1, 0), special_qp_number(1, 1)};
  std::vector<Qp> lowest;
  if (!by_number_.qps_by_number(plan_.device, 1, special, lowest)) return;
  // In front, so that a scan's result is in order as it comes.
  qps.insert(qps.begin() + static_cast<std::ptrdiff_t>(first_new), lowest.begin(), lowest.end());
  found_ = qps.size() - first_new;
  next_number_ = *last_dumped_ + 1;
  phase_ = Phase::Scan;
}

Status QpPass::scan(std::vector<Qp>& qps) {
  const std::size_t first_new = qps.size();
  const auto in_reset = by_number_.qps_by_number(plan_.device, 1, numbers_from(next_number_, kScanStep), qps);
  const std::size_t hits = qps.size() - first_new;
  next_number_ += kScanStep;
  found_ += hits;
  misses_ += kScanStep - hits;
  const bool hopeless = misses_ > plan_.expected_qps || found_ > 2 * plan_.expected_qps || next_number_ >= kQpNumbers;
  if (!in_reset || *in_reset > 0 || hopeless) {
    phase_ = Phase::Dump;
  } else if (hits == 0 && found_ >= plan_.expected_qps) {
    const auto total = TRY(by_number_.totals(plan_.device))[ResourceKind::Qp].used;
    phase_ = total == found_ ? Phase::Finished : Phase::Dump;
  }
  return {};
}

}  // namespace rdmatop::collector
