#pragma once

#include <set>
#include <utility>

#include "os/stop_flag.hpp"
#include "probes/endpoint/verbs_resources.hpp"

namespace rdmatop::probes {

/// Sends and receives bursts, and checks every byte.
class Traffic {
 public:
  Traffic(VerbsResources& resources, StopFlag stop) : resources_(resources), stop_(stop) {}

  Checked<> prepare(const Burst& burst);
  Checked<> transmit(const Burst& burst, const Target& target);
  Checked<Count> collect(bool wait);

 private:
  Checked<> validate(const Burst& burst) const;
  std::uint32_t deliveries(const Burst& burst) const;
  std::uint32_t qp_of(const Burst& burst, std::uint32_t index) const;
  Bytes slot(const Burst& burst, std::uint32_t index) const;
  Checked<> await_completions(const Burst& burst);
  Checked<> verify_fetched(const Burst& burst) const;
  Checked<> take_receive(const ibv_wc& completion);
  Checked<> take_receives();
  void look_for_writes();
  Checked<> verify_nothing_is_half_written() const;

  VerbsResources& resources_;
  StopFlag stop_;
  std::optional<Burst> expected_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> arrived_;  ///< Message and QP.
  std::uint32_t last_qpn_ = 0;
};

/// "write of 4 KiB"
std::string describe(const Burst& burst);

}  // namespace rdmatop::probes
