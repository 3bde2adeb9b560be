#pragma once

#include <atomic>

namespace rdmatop {

/// Says whether work should be wound up. The flag outlives every thread that looks at it; without one, never.
class StopFlag {
 public:
  StopFlag() = default;
  explicit StopFlag(const std::atomic<bool>& flag) : flag_(&flag) {}

  bool raised() const { return flag_ != nullptr && flag_->load(std::memory_order_relaxed); }

 private:
  const std::atomic<bool>* flag_ = nullptr;
};

}  // namespace rdmatop
