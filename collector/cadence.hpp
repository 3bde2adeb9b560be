#pragma once

#include <algorithm>
#include <optional>

#include "core/source.hpp"

namespace rdmatop::collector {

/// The period for values that seldom change and are expensive to read: every tenth sample, and at least twice a minute.
/// On a quiet device, every second reading.
inline Duration slow_period(const Demand& demand) {
  return demand.quiet_interval ? 2 * *demand.quiet_interval : std::min<Duration>(10 * demand.interval, 30s);
}

/// Says when periodic work is due, starting at once.
class Cadence {
 public:
  bool due(Duration period) {
    const MonoTime now = mono_now();
    // Allow 5%, or a tick that comes slightly early would delay the work by a whole tick.
    if (last_ && now - *last_ < period - period / 20) return false;
    last_ = now;
    return true;
  }
  void make_due() { last_.reset(); }

 private:
  std::optional<MonoTime> last_;
};

}  // namespace rdmatop::collector
