#include "collector/sysfs/driver.hpp"

#include "catalog/drivers.hpp"
#include "collector/sysfs/values.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

std::string bus_driver(const std::string& path) {
  if (const auto link = read_link(path + "/device/driver")) return std::string(base_name(*link));
  return std::string(uevent_value(read_attribute(path + "/device/uevent").value_or(""), "DRIVER"));
}

}  // namespace

std::string identify_driver(const DeviceLocation& location, const Device& device) {
  const std::string& path = location.path;
  // Software devices name their netdev here, and may have its PCI function as their own.
  if (path_exists(path + "/parent")) return device.iwarp ? "siw" : "rxe";
  if (const std::string on_bus = bus_driver(path); !on_bus.empty()) {
    const std::string_view known = driver_by(&DriverTraits::pci_drivers, on_bus);
    return known.empty() ? on_bus : std::string(known);
  }
  std::string_view driver = driver_by(&DriverTraits::hca_types, device.hca_type);
  if (driver.empty()) driver = driver_by_counters(list_directory(location.port_path(1) + "/hw_counters").value_or({}));
  return std::string(driver.empty() ? driver_by(&DriverTraits::device_names, location.name) : driver);
}

}  // namespace rdmatop::collector
