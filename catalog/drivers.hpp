#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmatop {

/// What differs between RDMA drivers. Code asks for a trait, and never compares a driver's name.
struct DriverTraits {
  std::string_view name;
  /// How a device is recognised: prefixes, separated by spaces. Many sit on their Ethernet driver's PCI function.
  std::string_view pci_drivers, hca_types, device_names;

  bool software = false;
  bool roce = true;  ///< On Ethernet, unless the device says iWARP.
  unsigned mappings_per_qp = 0;
  unsigned roce_header_bytes = 96;  ///< iboe_get_mtu() in the kernel's include/rdma/ib_addr.h.
  bool binds_counters = false;      ///< Other drivers accept the request and bind nothing.
  bool retries_exceeded_fails_qp = true;
  bool adaptive_retransmission = false;  ///< Its timer resends early, before the ACK timeout.
  bool mellanox = false;                 ///< Numbers vendor errors as verbs_codes has them.
  bool connectx = false;                 ///< ConnectX-4 or later: ROCE_ACCL, mstlink, debugfs, and DEVX.
  /// Where firmware that advertises more QPs has been seen to stop.
  std::optional<std::uint64_t> proven_qps;
};

/// A ConnectX-6 that advertised 262,144 QPs refused one at 130,763, in a single public report.
inline constexpr std::uint64_t kConnectXProvenQps = 131'072;
/// So a device is trusted with this share of max_qp, and the capacity test stops a tenth short of that.
inline constexpr double kTrustedShareOfMaxQp = 0.5;

/// The defaults for a driver that the table lacks.
const DriverTraits& traits_of(std::string_view driver);

/// The driver that has a prefix of `text` in one of the three lists; empty if none has.
std::string_view driver_by(std::string_view DriverTraits::* prefixes, std::string_view text);
/// The one driver whose rows in the counter table match a port's hw_counters best; empty if that could be chance.
std::string_view driver_by_counters(const std::vector<std::string>& present);

/// The RDMA MTU that the kernel derives from the interface's.
std::optional<std::uint64_t> roce_mtu(std::uint64_t netdev_mtu, std::string_view driver);

}  // namespace rdmatop
