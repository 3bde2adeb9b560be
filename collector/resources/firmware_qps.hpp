#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "collector/cadence.hpp"
#include "core/device.hpp"

namespace rdmatop::collector {

/// Follows what an mlx5 firmware knows about QPs and the kernel does not: its real limit, and the DEVX QPs.
/// For each sample, call read() and then add_counts() with totals that were read in between.
class FirmwareQps {
 public:
  /// debugfs keeps the last refusal but not its time. `try_creation`, if given, is called to see whether it holds.
  void read(const std::string& debugfs_folder, const std::function<void()>& try_creation);
  void add_counts(const Resources& totals);
  const FirmwareHealth& health() const { return health_; }

 private:
  void estimate_devx_qps(std::uint64_t listed, bool any_context);

  std::string folder_;
  FirmwareHealth health_;
  std::optional<std::uint64_t> firmware_qps_;
  std::uint64_t own_failures_ = 0, failures_tried_ = 0;
  std::optional<bool> trial_refused_;  ///< Of a trial in this sample.
  Cadence trial_;
  std::uint64_t unlisted_when_idle_ = 0;
  std::optional<std::uint64_t> refused_at_;
  bool full_ = false;
};

}  // namespace rdmatop::collector
