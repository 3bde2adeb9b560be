#pragma once

#include <deque>
#include <string>

#include "collector/cadence.hpp"
#include "collector/host/discovery.hpp"
#include "collector/host/kernel_log.hpp"

namespace rdmatop::collector {

struct HostReading {
  Host host;
  Discovery discovery;
  std::optional<std::deque<KernelEvent>> kernel_events;  ///< Not yet matched with devices.
};

/// Reads which devices there are, and what belongs to none of them.
class HostReader {
 public:
  HostReader(std::string sysfs_root, DeviceFilter filter, ReaderSet disabled);

  /// A failure keeps the last reading: a temporary error does not mean that the devices are gone.
  Status read(const Demand& demand);
  const HostReading& reading() const { return reading_; }

 private:
  std::string sysfs_root_;
  DeviceFilter filter_;
  KernelLog kernel_log_;
  Cadence gpus_, absence_;
  HostReading reading_;
};

}  // namespace rdmatop::collector
