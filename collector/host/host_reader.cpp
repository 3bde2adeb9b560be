#include "collector/host/host_reader.hpp"

#include <sys/utsname.h>

#include "collector/host/gpus.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {

HostReader::HostReader(std::string sysfs_root, DeviceFilter filter, ReaderSet disabled)
    : sysfs_root_(std::move(sysfs_root)),
      filter_(std::move(filter)),
      reading_{.host = {.disabled_readers = std::move(disabled)}} {}

Status HostReader::read(const Demand& demand) {
  constexpr Duration kGpuPeriod = 1min;
  Host& host = reading_.host;
  if (utsname system{}; ::uname(&system) == 0) {
    host.name = system.nodename;
    host.kernel_release = system.release;
  }
  if (host.boot_id.empty()) host.boot_id = read_attribute("/proc/sys/kernel/random/boot_id").value_or("");
  host.max_map_count = read_number("/proc/sys/vm/max_map_count");
  if (demand.host_checks) {
    if (!host.disabled_readers.contains(Reader::Gpus) && gpus_.due(kGpuPeriod))
      host.gpus = read_gpus(sysfs_root_, host.kernel_release);
    if (!host.disabled_readers.contains(Reader::KernelLog)) reading_.kernel_events = kernel_log_.read();
  }

  auto discovery = discover_devices(sysfs_root_, filter_, host.disabled_readers);
  if (discovery) reading_.discovery = std::move(*discovery);
  if (!reading_.discovery.devices.empty()) {
    host.absence.reset();
  } else if (!discovery) {
    host.absence = {"the RDMA devices cannot be listed: " + discovery.error().message,
                    "check the permissions of that folder"};
  } else if (!host.absence || absence_.due(slow_period(demand))) {
    host.absence = explain_absence(sysfs_root_, reading_.discovery);
  }
  return discovery ? Status() : discovery.error();
}

}  // namespace rdmatop::collector
