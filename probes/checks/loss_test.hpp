#pragma once

#include <optional>
#include <string>

#include "probes/checks/connection.hpp"

/// "Retry exceeded" looks the same whatever was lost. Datagrams are not retransmitted, so counting them shows what is
/// lost.
namespace rdmatop::probes {

/// Datagrams of one size, each way.
struct LossSample {
  DeliveryCount out, back;
  Duration slowest{};  ///< The longer of the two transfers.

  bool blocked() const { return out.arrived == 0 || back.arrived == 0; }
  std::uint32_t sent() const { return out.sent + back.sent; }
  std::uint32_t lost() const { return out.lost() + back.lost(); }
};

struct LossTest {
  LossSample small;
  std::optional<LossSample> full;  ///< Of the MTU. Not tried where the small ones are blocked.
  std::uint32_t mtu = 0;
  std::uint32_t largest_through = 0;  ///< Where the full ones are blocked.
};

/// Needs the path to itself: no other Connection may be open. `may_be_queued`: a slow path may still be carrying
/// earlier messages, so wait for it before counting.
Checked<LossTest> run_loss_test(const Path& path, bool may_be_queued = false);

/// Whether a loss test could explain this fault.
bool may_be_loss(const Fault& fault);
Fault explain_loss(const Fault& fault, const LossTest& loss_test);

}  // namespace rdmatop::probes
