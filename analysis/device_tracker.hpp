#pragma once

#include <map>
#include <tuple>

#include "analysis/links/pcie_path.hpp"
#include "analysis/port_tracker.hpp"

namespace rdmatop::analysis {

/// Follows one device: its ports, its owners and the limits above them. It forgets whatever has gone.
class DeviceTracker {
 public:
  DeviceActivity update(const Snapshot& snapshot, const Device& device, const AnalyzerOptions& options);

 private:
  struct OwnerTrack {
    Growth growth;
    std::uint64_t peak_qps = 0;
    std::optional<std::uint64_t> mappings;  ///< The latest count, and the QPs held when it was made.
    std::uint64_t qps_at_mappings = 0;
    std::uint64_t qps = 0, mrs = 0;
  };
  using OwnerKey = std::tuple<OwnerKind, int, std::uint64_t, std::string>;
  using LimitKey = std::tuple<LimitKind, int, std::string>;

  bool sees_teardown(const Device& device, MonoTime now) const;
  void follow_owners(DeviceActivity& activity, MonoTime at, const AnalyzerOptions& options);
  void follow_limits(DeviceActivity& activity, MonoTime at, const AnalyzerOptions& options);
  void follow_failed_qps(DeviceActivity& activity, MonoTime now, Duration window);

  std::map<int, PortTracker> ports_;
  CounterTracker counters_;
  AerTracker aer_;
  std::map<OwnerKey, OwnerTrack> owners_;
  std::map<LimitKey, Growth> limits_;
  std::map<std::uint32_t, MonoTime> failed_since_;
  Growth qps_;
  bool saw_teardown_ = false;
  std::array<RecentPeak, kEnumNames<ResourceKind>.size()> peaks_;
  Series create_qp_failures_, page_allocation_failures_;
};

}  // namespace rdmatop::analysis
