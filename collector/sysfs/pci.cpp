#include "collector/sysfs/pci.hpp"

#include <set>

#include "collector/sysfs/values.hpp"
#include "core/pci_address.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

constexpr std::string_view kSwitchManagementMark = "SMDL=SW_MNG";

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

/// For a PciFunction or a PciBridge.
void read_link_speed(const std::string& path, auto& end) {
  end.gigatransfers = parse_pcie_speed(read_attribute(path + "/current_link_speed").value_or(""));
  end.max_gigatransfers = parse_pcie_speed(read_attribute(path + "/max_link_speed").value_or(""));
  end.width = read_link_width(path + "/current_link_width");
  end.max_width = read_link_width(path + "/max_link_width");
}

std::optional<AerCounts> read_aer(const std::string& path) {
  const auto corrected = read_attribute(path + "/aer_dev_correctable");
  if (!corrected) return std::nullopt;
  return parse_aer(*corrected, read_attribute(path + "/aer_dev_nonfatal").value_or(""),
                   read_attribute(path + "/aer_dev_fatal").value_or(""));
}

/// A VF's RDMA device can be in another network namespace, which leaves its folder empty here.
std::uint64_t count_hidden_vfs(const std::string& function) {
  std::uint64_t hidden = 0;
  for (std::uint64_t vf = read_number(function + "/sriov_numvfs").value_or(0); vf-- > 0;) {
    const std::string link = function + "/virtfn" + std::to_string(vf);
    if (!path_exists(link)) break;
    if (const auto devices = list_directory(link + "/infiniband"); devices && devices->empty()) ++hidden;
  }
  return hidden;
}

/// Adds the bridges from `folder` down to each GPU below it. True if there is a GPU.
bool add_bridges_to_gpus(const std::string& folder, std::set<std::string>& bridges) {
  if (const PciKind kind = pci_kind(folder); kind == PciKind::NvidiaGpu || kind == PciKind::AmdGpu) return true;
  bool found = false;
  for (const std::string& entry : list_directory(folder).value_or({})) {
    if (is_pci_address(entry) && add_bridges_to_gpus(folder + '/' + entry, bridges)) found = true;
  }
  if (found) bridges.insert(folder);
  return found;
}

/// The bridges between a NIC and its nearest GPUs. None if the traffic passes a root port anyway.
std::set<std::string> bridges_to_nearest_gpus(const std::string& function) {
  std::set<std::string> above;
  for (std::string bridge(parent_path(function)); is_pci_address(base_name(parent_path(bridge)));
       bridge = std::string(parent_path(bridge))) {
    if (std::set<std::string> between = above; add_bridges_to_gpus(bridge, between)) {
      between.erase(bridge);  // The switch's upstream port, which the traffic does not reach.
      return between;
    }
    above.insert(bridge);
  }
  return {};
}

}  // namespace

PciKind pci_kind(const std::string& function) {
  constexpr std::uint64_t kNvidia = 0x10de, kAmd = 0x1002, kDataDirect = 0x2100;
  const auto vendor = read_number(function + "/vendor");
  if (vendor == kMellanoxVendorId)
    return read_number(function + "/device") == kDataDirect ? PciKind::DataDirect : PciKind::Other;
  if (vendor != kNvidia && vendor != kAmd) return PciKind::Other;
  const std::uint64_t base_class = read_number(function + "/class").value_or(0) >> 16;
  if (base_class != 0x03 && base_class != 0x12) return PciKind::Other;  // Display controllers and accelerators.
  return vendor == kNvidia ? PciKind::NvidiaGpu : PciKind::AmdGpu;
}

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
  const bool mellanox_vf = pci.vendor_id == kMellanoxVendorId && id >= 0x1012 && id <= 0x101e && id % 2 == 0;
  pci.virtual_function = !pci.parent_address.empty() || mellanox_vf;
  pci.sub_function = path_exists(device_path + "/device/sfnum") ||
                     contains(base_name(read_link(device_path + "/device").value_or("")), ".sf.");
  if (!pci.sub_function) pci.hidden_vfs = count_hidden_vfs(path);
  read_link_speed(path, pci);
  return pci;
}

void add_pci_path(const std::string& device_path, PciFunction& pci) {
  const std::string function = function_path(device_path);
  pci.aer = read_aer(function);
  pci.bridges.clear();
  for (std::string path(parent_path(function)); is_pci_address(base_name(path));
       path = std::string(parent_path(path))) {
    PciBridge bridge{.address = std::string(base_name(path)), .aer = read_aer(path)};
    read_link_speed(path, bridge);
    pci.bridges.insert(pci.bridges.begin(), std::move(bridge));
  }
}

std::optional<std::vector<std::string>> read_acs_bridges(const std::string& device_path) {
  constexpr std::size_t kConfigSpaceBytes = 4096;
  std::vector<std::string> bridges;
  for (const std::string& bridge : bridges_to_nearest_gpus(function_path(device_path))) {
    const auto redirects = acs_redirects(read_file(bridge + "/config", kConfigSpaceBytes).value_or(""));
    if (!redirects) return bridges.empty() ? std::nullopt : std::optional(bridges);
    if (*redirects) bridges.emplace_back(base_name(bridge));
  }
  return bridges;
}

bool is_switch_management(const std::string& device_path) {
  constexpr std::uint64_t kConnectX7 = 0x1021;
  constexpr int kFunctionsInSlot = 8, kFunctionsOfBridge = 4;
  const std::string path = function_path(device_path);
  if (!is_pci_address(base_name(path)))
    return contains(read_attribute(path + "/vpd").value_or(""), kSwitchManagementMark);
  int connectx7_functions = 0;
  bool vpd_read = false;
  for (int number = 0; number < kFunctionsInSlot; ++number) {
    const std::string function = path.substr(0, path.size() - 1) + std::to_string(number);
    if (!path_exists(function) || path_exists(function + "/physfn")) continue;
    // Only some functions of the slot carry the mark.
    const auto vpd = read_attribute(function + "/vpd");
    if (vpd && contains(*vpd, kSwitchManagementMark)) return true;
    vpd_read = vpd_read || vpd;
    if (read_number(function + "/device") == kConnectX7) ++connectx7_functions;
  }
  return !vpd_read && connectx7_functions == kFunctionsOfBridge;
}

}  // namespace rdmatop::collector
