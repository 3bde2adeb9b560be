#pragma once

#include <algorithm>
#include <thread>

#include "core/time.hpp"

namespace rdmatop::probes {

/// Paces a polling loop and says when to give up. It spins at first, to measure latency, and then sleeps between polls,
/// so that a dead path does not use a whole core.
class PollTimer {
 public:
  explicit PollTimer(Duration limit, Duration spin = 200us) : limit_(limit), spin_(spin) {}

  /// Call after a poll that found nothing.
  bool keep_waiting() {
    if (waited_ > spin_) {
      std::this_thread::sleep_for(kSleep);
    } else if (waited_ > kSlowForHardware) {
      std::this_thread::yield();
    }
    const MonoTime now = mono_now();
    waited_ += std::min(now - last_, kMaxStep);
    last_ = now;
    return waited_ < limit_;
  }
  void restart() {
    waited_ = {};
    last_ = mono_now();
  }

 private:
  static constexpr Duration kSleep = 200us;
  /// After this long, the other end may be software that is waiting for this core.
  static constexpr Duration kSlowForHardware = 50us;
  /// Time in which this process did not run does not count toward the timeout.
  static constexpr Duration kMaxStep = 50ms;

  Duration limit_, spin_, waited_{};
  MonoTime last_ = mono_now();
};

/// How long after the last arrival a missing packet counts as lost.
inline constexpr Duration kLossTimeout = 500ms;

}  // namespace rdmatop::probes
