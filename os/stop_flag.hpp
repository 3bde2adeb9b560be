#pragma once

#include <atomic>

namespace rdmatop {

/// Says whether work should stop. The flag must outlive every thread that reads it. The default is never raised.
class StopFlag {
 public:
  StopFlag() = default;
  explicit StopFlag(const std::atomic<bool>& flag) : flag_(&flag) {}

  bool raised() const { return flag_ != nullptr && flag_->load(std::memory_order_relaxed); }

 private:
  const std::atomic<bool>* flag_ = nullptr;
};

}  // namespace rdmatop
