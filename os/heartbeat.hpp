#pragma once

#include <atomic>

#include "core/time.hpp"

namespace rdmatop {

/// A reader's sign of life. Slow work keeps beating; a read that blocks does not.
class Heartbeat {
 public:
  void beat() { last_beat_ = mono_now(); }
  MonoTime last_beat() const { return last_beat_; }

 private:
  std::atomic<MonoTime> last_beat_{MonoTime()};
};

}  // namespace rdmatop
