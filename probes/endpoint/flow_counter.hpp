#pragma once

#include "os/stop_flag.hpp"
#include "probes/endpoint/verbs_resources.hpp"

namespace rdmatop::probes {

/// Sends one flow from each UD QP to its partner, and counts what arrives on each. Unlike Traffic it reads no payload.
class FlowCounter {
 public:
  FlowCounter(VerbsResources& resources, StopFlag stop) : resources_(resources), stop_(stop) {}

  Checked<> send(std::uint32_t full_size);
  Checked<FlowCounts> count(bool wait);

 private:
  /// Posts the receives, the first time.
  Checked<> get_ready();
  /// Until `is_done`, or until nothing has completed for a while.
  template <class IsDone>
  Checked<> poll_until(IsDone is_done);

  VerbsResources& resources_;
  StopFlag stop_;
  FlowCounts counts_;
  std::uint32_t arrived_ = 0, sending_ = 0;
};

}  // namespace rdmatop::probes
