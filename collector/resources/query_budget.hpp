#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "core/time.hpp"

namespace rdmatop::collector {

/// A token bucket of QP queries. It starts with one second's worth.
class QueryBudget {
 public:
  /// Adds what was earned since the last call, over at most `longest_wait`. Of the unspent queries it keeps only the
  /// `next_cost`, so that a pause is never followed by a burst.
  void refill(MonoTime now, unsigned per_second, Duration longest_wait, double next_cost) {
    const Duration waited = std::min<Duration>(refilled_at_ ? now - *refilled_at_ : 1s, longest_wait);
    refilled_at_ = now;
    queries_ = std::min(queries_, next_cost) + per_second * to_seconds(waited);
  }
  bool allows(double queries) const { return queries <= queries_; }
  void spend(double queries) { queries_ -= queries; }
  /// Sets queries aside until release().
  void reserve(double queries) {
    reserved_ = queries;
    queries_ -= queries;
  }
  void release() { queries_ += std::exchange(reserved_, 0); }

 private:
  double queries_ = 0, reserved_ = 0;
  std::optional<MonoTime> refilled_at_;
};

}  // namespace rdmatop::collector
