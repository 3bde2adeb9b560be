#include "collector/resources/firmware_qps.hpp"

#include <algorithm>

#include "collector/sysfs/debugfs.hpp"

namespace rdmatop::collector {
namespace {

/// Our choices. Each refused trial leaves a line in the kernel log.
constexpr Duration kPauseBetweenTrials = 5s, kPauseWhileFull = 1min;
/// The driver has a few QPs of its own that the kernel does not list, and a job makes some between two reads.
constexpr std::uint64_t kFewestDevxQps = 16;

}  // namespace

void FirmwareQps::read(const std::string& debugfs_folder, const std::function<void()>& try_creation) {
  folder_ = debugfs_folder;
  health_ = read_firmware_health(folder_);
  trial_refused_.reset();
  if (!health_.create_qp_failures) return;
  const std::uint64_t failures = *health_.create_qp_failures;
  const bool new_refusal =
      failures != failures_tried_ && health_.last_create_qp_status && health_.last_refusal_was_for_room();
  // Another rdmatop's trial looks like a new refusal, so a full device is tried only by the clock.
  if (try_creation && (full_ || new_refusal) && trial_.due(full_ ? kPauseWhileFull : kPauseBetweenTrials)) {
    try_creation();
    // The firmware's count tells its refusal from one by the cgroup or the memlock limit.
    health_ = read_firmware_health(folder_);
    failures_tried_ = health_.create_qp_failures.value_or(0);
    trial_refused_ = failures_tried_ > failures && health_.last_refusal_was_for_room();
    if (failures_tried_ > failures) ++own_failures_;
  }
  if (auto& count = health_.create_qp_failures) *count -= std::min(*count, own_failures_);
  firmware_qps_ = count_firmware_qps(folder_);
}

void FirmwareQps::estimate_devx_qps(std::uint64_t listed, bool any_context) {
  if (!firmware_qps_) return;
  // While a job creates or destroys QPs, the lower of the counts before and after the kernel's is the safe one.
  const std::uint64_t in_firmware = std::min(*firmware_qps_, count_firmware_qps(folder_).value_or(0));
  const std::uint64_t unlisted = in_firmware - std::min(in_firmware, listed);
  // With no context open there is no DEVX QP, so the difference is an error in the counts.
  if (!any_context) unlisted_when_idle_ = unlisted;
  const std::uint64_t devx = unlisted - std::min(unlisted, unlisted_when_idle_);
  health_.devx_qps = devx < kFewestDevxQps ? 0 : devx;
}

void FirmwareQps::add_counts(const Resources& totals) {
  const auto listed = totals[ResourceKind::Qp].used;
  if (listed && health_.create_qp_failures) estimate_devx_qps(*listed, totals[ResourceKind::Context].used != 0U);
  const auto qps = listed ? std::optional(*listed + health_.devx_qps.value_or(0)) : std::nullopt;
  if (trial_refused_) {
    full_ = *trial_refused_;
    if (full_) refused_at_ = qps;
    if (!full_ && qps >= refused_at_) refused_at_.reset();
  } else if (qps && refused_at_ && qps != refused_at_) {
    full_ = false;
    // "No resources" is a lack of memory, which says nothing about the next time.
    if (qps > refused_at_ || health_.last_create_qp_status == FirmwareHealth::kNoResources) refused_at_.reset();
  }
  health_.refused_at_qps = refused_at_;
  health_.full = full_;
}

}  // namespace rdmatop::collector
