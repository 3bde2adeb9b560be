#pragma once

#include <vector>

#include "os/stop_flag.hpp"
#include "probes/endpoint/verbs_resources.hpp"

namespace rdmatop::probes {

/// With the sends of one round, these fill the CQ.
inline constexpr std::uint32_t kMaxDatagramsOfFlowAtOnce = 6;

/// Counts the datagrams that arrive on each UD QP. Unlike Traffic it reads no payload, so it can go on after a loss.
class FlowCounter {
 public:
  FlowCounter(VerbsResources& resources, StopFlag stop) : resources_(resources), stop_(stop) {}

  Checked<> send(std::uint32_t size, std::uint32_t each);
  Checked<FlowCounts> count(std::uint32_t expected);

 private:
  Checked<> check_ready();
  /// Until `is_done`, or until nothing has completed for a while.
  template <class IsDone>
  Checked<> poll_until(IsDone is_done);

  VerbsResources& resources_;
  StopFlag stop_;
  FlowCounts counts_;
  std::vector<std::uint32_t> posted_;  ///< The receives of each QP.
  std::uint32_t arrived_ = 0, sending_ = 0;
};

}  // namespace rdmatop::probes
