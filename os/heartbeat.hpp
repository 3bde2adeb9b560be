#pragma once

#include <atomic>

#include "core/time.hpp"

namespace rdmatop {

/// Shows that a worker thread makes progress. Slow work keeps calling beat(); a blocked read does not.
class Heartbeat {
 public:
  void beat() { last_beat_ = mono_now(); }
  MonoTime last_beat() const { return last_beat_; }

 private:
  std::atomic<MonoTime> last_beat_{MonoTime()};
};

}  // namespace rdmatop
