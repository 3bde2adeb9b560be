#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "collector/netlink/rdma.hpp"

namespace rdmatop::collector {

/// One pass over all the QPs of a device, in steps that each cost little.
///
/// The kernel's dump starts from the top of its table for every buffer, so it is quadratic; asking by number is
/// linear, but misses QPs in RESET and is slow over sparse numbers. An unpaced pass scans by number while that
/// is faster, checks the result against the total, and otherwise goes back to the dump.
class QpPass {
 public:
  struct Plan {
    std::uint32_t device = 0;
    int ports = 1;
    std::uint64_t expected_qps = 0;
    bool may_scan = false;
    /// Each read of the dump makes the kernel query as many QPs as fit in it.
    std::size_t read_bytes = NetlinkSocket::kLargestRead;
  };

  static Result<QpPass> start(const Plan& plan);

  /// Appends the next QPs, which still name their creating threads. Under churn a QP can come twice, and does after a
  /// scan that was given up.
  Status step(std::vector<Qp>& qps);
  bool finished() const { return phase_ == Phase::Finished; }

 private:
  enum class Phase { FirstBuffer, Scan, Dump, Finished };

  QpPass(const Plan& plan, RdmaNetlink dump, RdmaNetlink by_number);
  Status read_dump(std::vector<Qp>& qps);
  void fill_gap(std::uint32_t after, std::uint32_t before, std::vector<Qp>& qps);
  void begin_scan(std::size_t first_new, std::vector<Qp>& qps);
  Status scan(std::vector<Qp>& qps);

  Plan plan_;
  RdmaNetlink dump_, by_number_;
  Phase phase_ = Phase::FirstBuffer;
  std::optional<std::uint32_t> last_dumped_;
  std::uint32_t next_number_ = 0;
  std::uint64_t found_ = 0, misses_ = 0;
};

}  // namespace rdmatop::collector
