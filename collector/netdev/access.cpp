#include "collector/netdev/access.hpp"

#include <net/if.h>

#include "catalog/drivers.hpp"
#include "os/files.hpp"
#include "os/log.hpp"

namespace rdmatop::collector {

bool is_our_interface(const DeviceLocation& location, const std::string& interface) {
  const unsigned index = logged("ioctl SIOCGIFINDEX", interface, [&] { return ::if_nametoindex(interface.c_str()); });
  return index != 0 && read_number(location.interface_path(interface) + "/ifindex").value_or(index) == index;
}

Status require_firmware_answers(const DeviceLocation& location, const std::string& driver, int port) {
  // On mlx5 the state is two commands and ethtool's statistics about fifty, so this keeps the lock under 1.3 s.
  constexpr Duration kSlowest = 50ms;
  constexpr int kTries = 3;  // This thread may only have been descheduled.
  if (!location.live || !location.in_sysfs || traits_of(driver).software) return {};
  for (int tries = 0; tries < kTries; ++tries) {
    const MonoTime started = mono_now();
    if (!read_attribute(location.port_path(port) + "/state")) break;
    if (mono_now() - started < kSlowest) return {};
  }
  return Error{"the firmware is slow or does not answer, so ethtool and DCB were not asked"};
}

}  // namespace rdmatop::collector
