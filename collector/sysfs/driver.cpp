#include "collector/sysfs/driver.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "collector/sysfs/values.hpp"
#include "core/counter_table.hpp"
#include "core/files.hpp"

namespace rdmatop::collector {
namespace {

using DriverByPrefix = std::pair<std::string_view, std::string_view>;

/// Many RDMA drivers sit on their Ethernet driver's PCI function.
constexpr DriverByPrefix kByBusDriver[] = {{"mlx5", "mlx5"},   {"mlx4", "mlx4"},     {"bnxt", "bnxt_re"},
                                           {"ice", "irdma"},   {"i40e", "irdma"},    {"idpf", "irdma"},
                                           {"iavf", "irdma"},  {"hns", "hns"},       {"qede", "qedr"},
                                           {"ionic", "ionic"}, {"ib_mthca", "mthca"}};
constexpr DriverByPrefix kByHcaType[] = {
    {"MT4099", "mlx4"}, {"MT4100", "mlx4"}, {"MT4103", "mlx4"}, {"MT41", "mlx5"}, {"I40IW", "irdma"}};
/// udev calls a device "rdmap..." when it is neither InfiniBand, RoCE nor iWARP.
constexpr DriverByPrefix kByDeviceName[] = {
    {"mlx5_", "mlx5"},  {"mlx4_", "mlx4"},  {"rxe", "rxe"},     {"siw", "siw"}, {"bnxt_re", "bnxt_re"},
    {"efa", "efa"},     {"rdmap", "efa"},   {"ionic", "ionic"}, {"hns", "hns"}, {"irdma", "irdma"},
    {"i40iw", "irdma"}, {"erdma", "erdma"}, {"hfi1", "hfi1"}};

std::string by_prefix(std::span<const DriverByPrefix> table, std::string_view text) {
  const auto row = std::find_if(table.begin(), table.end(), [&](const auto& r) { return text.starts_with(r.first); });
  return row == table.end() ? std::string() : std::string(row->second);
}

std::string bus_driver(const std::string& path) {
  if (const auto link = read_link(path + "/device/driver")) return std::string(base_name(*link));
  return std::string(uevent_value(read_attribute(path + "/device/uevent").value_or(""), "DRIVER"));
}

/// The one driver whose counter names match best.
std::string by_counter_names(const DeviceLocation& location) {
  const std::vector<std::string> present = list_directory(location.port_path(1) + "/hw_counters").value_or({});
  std::map<std::string_view, int> matches;
  for (const CounterSpec& spec : counter_table()) {
    if (spec.group != CounterGroup::Hardware || spec.driver.empty()) continue;
    matches[spec.driver] += static_cast<int>(std::count(present.begin(), present.end(), spec.name));
  }
  std::string best;
  int most = 2;  // Fewer could be chance.
  for (const auto& [driver, count] : matches) {
    if (count >= most) best = count > most ? driver : "";
    most = std::max(most, count);
  }
  return best;
}

}  // namespace

std::string identify_driver(const DeviceLocation& location, const Device& device) {
  const std::string& path = location.path;
  // Software devices name their netdev here, and may have its PCI function as their own.
  if (path_exists(path + "/parent")) return device.iwarp ? "siw" : "rxe";
  if (const std::string on_bus = bus_driver(path); !on_bus.empty()) {
    const std::string known = by_prefix(kByBusDriver, on_bus);
    return known.empty() ? on_bus : known;
  }
  std::string driver = by_prefix(kByHcaType, device.hca_type);
  if (driver.empty()) driver = by_counter_names(location);
  return driver.empty() ? by_prefix(kByDeviceName, location.name) : driver;
}

}  // namespace rdmatop::collector
