#include "collector/sysfs/pci.hpp"

#include "collector/sysfs/values.hpp"
#include "core/pci_address.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

/// A sub-function's device is not on the PCI bus itself, but is below a function that is.
std::string function_path(const std::string& device_path) {
  const std::string link = through_flattened_link(device_path + "/device");
  const std::string resolved = real_path(link).value_or(link);
  const std::string_view parent = parent_path(resolved);
  return std::string(!is_pci_address(base_name(resolved)) && is_pci_address(base_name(parent)) ? parent : resolved);
}

std::optional<std::uint64_t> read_link_width(const std::string& path) {
  constexpr std::uint64_t kWidest = 32;  // VFs report 0 or 255.
  const auto width = read_number(path);
  return width && *width > 0 && *width <= kWidest ? width : std::nullopt;
}

}  // namespace

std::optional<PciFunction> read_pci_function(const std::string& device_path) {
  const std::string path = function_path(device_path);
  PciFunction pci;
  pci.address = base_name(path);
  if (!is_pci_address(pci.address))
    pci.address = uevent_value(read_attribute(path + "/uevent").value_or(""), "PCI_SLOT_NAME");
  if (!is_pci_address(pci.address)) return std::nullopt;
  pci.vendor_id = read_number(path + "/vendor");
  pci.device_id = read_number(path + "/device");
  pci.numa_node = read_number(path + "/numa_node");
  const std::string parent = read_link(path + "/physfn").value_or(through_flattened_link(path + "/physfn"));
  if (is_pci_address(base_name(parent))) pci.parent_address = base_name(parent);
  // Inside a guest there is no parent to see, but Mellanox's VFs have device IDs of their own.
  const std::uint64_t id = pci.device_id.value_or(0);
  const bool mellanox_vf = pci.vendor_id == 0x15b3 && id >= 0x1012 && id <= 0x101e && id % 2 == 0;
  pci.virtual_function = !pci.parent_address.empty() || mellanox_vf;
  pci.gigatransfers = parse_pcie_speed(read_attribute(path + "/current_link_speed").value_or(""));
  pci.max_gigatransfers = parse_pcie_speed(read_attribute(path + "/max_link_speed").value_or(""));
  pci.width = read_link_width(path + "/current_link_width");
  pci.max_width = read_link_width(path + "/max_link_width");
  return pci;
}

std::optional<std::vector<std::string>> read_acs_bridges(const std::string& device_path) {
  constexpr std::size_t kConfigSpaceBytes = 4096;
  const std::string path = function_path(device_path);
  constexpr std::size_t kSwitchAndRootPort = 3;
  std::vector<std::string_view> above;
  for (auto bridge = parent_path(path); is_pci_address(base_name(bridge)); bridge = parent_path(bridge))
    above.push_back(bridge);
  // Traffic to a GPU on the NIC's own switch never reaches the root port.
  if (above.size() >= kSwitchAndRootPort) above.pop_back();
  std::vector<std::string> bridges;
  for (const std::string_view bridge : above) {
    const auto redirects = acs_redirects(read_file(std::string(bridge) + "/config", kConfigSpaceBytes).value_or(""));
    if (!redirects) return bridges.empty() ? std::nullopt : std::optional(bridges);
    if (*redirects) bridges.emplace_back(base_name(bridge));
  }
  return bridges;
}

bool is_switch_management(const std::string& device_path) {
  return contains(read_attribute(device_path + "/device/vpd").value_or(""), "SMDL=SW_MNG");
}

}  // namespace rdmatop::collector
