#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "core/snapshot.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::collector {

/// A /dev/kmsg record as an event without a device, if it is about a link or a NIC. `booted_at` is when the kernel's
/// clock read zero.
std::optional<KernelEvent> parse_kernel_record(std::string_view record, WallTime booted_at);

/// The device that each PCI function has, or had last.
using DevicesByFunction = std::map<std::string, std::string>;

/// Those of `events` that name one of the devices, its PCI function or its interface, with that device filled in.
std::vector<KernelEvent> events_of_devices(const std::deque<KernelEvent>& events, const std::vector<Device>& devices,
                                           const DevicesByFunction& functions);

/// Follows the kernel log without consuming it.
class KernelLog {
 public:
  /// The latest events. Unknown where the log may not be read.
  std::optional<std::deque<KernelEvent>> read();

 private:
  UniqueFd log_;
  std::deque<KernelEvent> events_;
};

struct KernelLine {
  WallTime at;
  std::string text;
};

/// Every line that the kernel still has from the RDMA and PCIe drivers or about these devices; at most the last 10,000.
Result<std::vector<KernelLine>> read_rdma_kernel_lines(const std::vector<Device>& devices);

}  // namespace rdmatop::collector
