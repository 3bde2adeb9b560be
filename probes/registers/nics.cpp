#include "probes/registers/nics.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "catalog/drivers.hpp"
#include "core/pci_address.hpp"
#include "core/text.hpp"
#include "os/files.hpp"
#include "probes/capacity/users.hpp"
#include "probes/registers/register_tool.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::uint64_t kMellanoxVendor = 0x15b3;

/// 0000:1a:00.0, from that or from 1A:00.0.
std::optional<std::string> full_pci_address(std::string_view word) {
  const std::string lower = to_lower(word);
  std::string full = split(lower, ':').size() == 2 ? "0000:" + lower : lower;
  if (!is_pci_address(full)) return std::nullopt;
  return full;
}

/// MFT's device nodes read as "... domain:bus:dev.fn=0000:1a:00.0 ...".
std::optional<std::string> pci_address_of_mst_node(const std::string& path) {
  constexpr std::string_view kKey = "domain:bus:dev.fn=";
  const std::string text = read_attribute(path).value_or("");
  for (const std::string_view word : words(text)) {
    if (word.starts_with(kKey)) return full_pci_address(word.substr(kKey.size()));
  }
  return std::nullopt;
}

bool is_on_infiniband(const Device& device) {
  const auto infiniband = [](const Port& port) { return port.link_layer == LinkLayer::InfiniBand; };
  return !device.ports.empty() && std::all_of(device.ports.begin(), device.ports.end(), infiniband);
}

Error why_subnet_manager() {
  return {"on InfiniBand the subnet manager sets adaptive routing, for each service level",
          "see the subnet manager's configuration, and pick the level with NCCL_IB_SL"};
}

/// A function that has no RDMA device of its own, such as a bond's second member, or one whose device is not known.
Nic nic_without_device(const Snapshot& snapshot, const std::string& name, const std::string& address,
                       const std::string& pci) {
  const auto any_connectx = [&](bool on_infiniband) {
    return std::any_of(snapshot.devices.begin(), snapshot.devices.end(), [&](const Device& device) {
      return traits_of(device.driver).connectx && is_on_infiniband(device) == on_infiniband;
    });
  };
  if (pci.empty() && any_connectx(true) && !any_connectx(false)) {
    return {
        .identity = {.name = name, .adaptive_routing = AdaptiveRouting::SubnetManager, .why = why_subnet_manager()}};
  }
  return {.identity = {.name = name, .pci = pci, .has_register = true}, .address = address, .device_unknown = true};
}

Result<Nic> nic_at(const Snapshot& snapshot, const std::string& word, const std::string& sysfs_root) {
  const bool mst = word.starts_with(kMstFolder);
  const std::string pci = (mst ? pci_address_of_mst_node(word) : full_pci_address(word)).value_or("");
  for (const Device& device : snapshot.devices) {
    if (pci.empty() || !device.pci || device.pci->address != pci) continue;
    Nic nic = nic_of(device);
    if (mst && !nic.address.empty()) nic.address = word;
    return nic;
  }
  if (mst) return nic_without_device(snapshot, word, word, pci);
  // The tool works by writing to PCI configuration space, so it is never pointed at another vendor's device.
  const auto vendor = read_number(fmt::format("{}/bus/pci/devices/{}/vendor", sysfs_root, pci));
  if (!vendor) return Error{fmt::format("there is no PCI function {}", pci), "'rdmatop ar' lists the NICs"};
  if (*vendor != kMellanoxVendor)
    return Error{fmt::format("{} is not a ConnectX: its vendor is {:#06x}", pci, *vendor)};
  return nic_without_device(snapshot, pci, pci, pci);
}

/// A bond, or a NIC with esw_multiport, is one RDMA device on one of several PCI functions. The others have none.
std::vector<Nic> other_functions_of(const Device& device, const Snapshot& snapshot, const std::string& sysfs_root) {
  constexpr int kFunctionsOfCard = 8;
  std::vector<Nic> others;
  if (nic_of(device).address.empty() || device.pci->virtual_function) return others;
  for (int function = 0; function < kFunctionsOfCard; ++function) {
    const std::string pci = fmt::format("{}.{}", card_of(*device.pci), function);
    const std::string folder = fmt::format("{}/bus/pci/devices/{}", sysfs_root, pci);
    const std::string link = read_link(folder + "/driver").value_or("");
    const bool is_port = traits_of(driver_by(&DriverTraits::pci_drivers, base_name(link))).connectx &&
                         path_exists(folder + "/net") && !path_exists(folder + "/physfn");
    const auto is_on_it = [&](const Device& any) { return any.pci && any.pci->address == pci; };
    if (!is_port || path_exists(folder + "/infiniband") || std::ranges::any_of(snapshot.devices, is_on_it)) continue;
    others.push_back(
        {.identity = {.name = pci, .pci = pci, .has_register = true, .part_of = device.name}, .address = pci});
  }
  return others;
}

bool is_selected_by_role(const Device& device, const Snapshot& snapshot, const DeviceFilter& filter) {
  const auto has_port = [](const Device& any, PortRole role) {
    return std::ranges::count(any.ports, role, &Port::role) > 0;
  };
  if (device.ports.empty() || has_port(device, PortRole::Data) || std::ranges::count(filter.include, device.name) > 0)
    return true;
  if (!has_port(device, PortRole::Unused) || device.assignable) return false;
  // A glob in a boot script must reach the NICs that have no address yet.
  return !filter.include.empty() ||
         std::ranges::none_of(snapshot.devices, [&](const Device& any) { return has_port(any, PortRole::Data); });
}

/// Without such a node no process can open the device.
bool has_verbs_node(const std::string& device, const std::string& sysfs_root) {
  const std::string folder = sysfs_root + "/class/infiniband_verbs";
  const std::vector<std::string> nodes = list_directory(folder).value_or({});
  return std::any_of(nodes.begin(), nodes.end(), [&](const std::string& node) {
    return node.starts_with("uverbs") &&
           read_attribute(fmt::format("{}/{}/ibdev", folder, node)).value_or(device) == device;
  });
}

Status require_idle_device(const Device& device, const Snapshot& snapshot, const std::string& sysfs_root) {
  const bool no_resources = !device.resources[ResourceKind::Qp].used && device.owners.empty();
  if (no_resources && !has_verbs_node(device.name, sysfs_root)) return {};
  const Status unused = require_unused(snapshot, device.name, ::getpid());
  if (unused) return {};
  return unused.error().with_hint(
      "write while the host is idle, or add --force: a running job's new QPs will then differ from its old ones");
}

}  // namespace

Nic nic_of(const Device& device) {
  Nic nic{.identity = {.name = device.name, .pci = device.pci ? device.pci->address : ""}};
  const auto without_register = [&](AdaptiveRouting state, Error why) {
    nic.identity.adaptive_routing = state;
    nic.identity.why = std::move(why);
    return nic;
  };
  if (is_on_infiniband(device)) return without_register(AdaptiveRouting::SubnetManager, why_subnet_manager());
  if (traits_of(device.driver).mellanox && !traits_of(device.driver).connectx) {
    return without_register(AdaptiveRouting::Unsupported, {"a ConnectX-3 or older has no ROCE_ACCL register"});
  }
  const bool mellanox = device.pci && device.pci->vendor_id == kMellanoxVendor;
  if (!traits_of(device.driver).connectx && !(device.driver.empty() && (mellanox || device.stale))) {
    return without_register(
        AdaptiveRouting::Unsupported,
        {fmt::format("not a ConnectX (its driver is {})", device.driver.empty() ? "unknown" : device.driver),
         "only NVIDIA's NICs have the ROCE_ACCL register"});
  }
  nic.identity.has_register = true;
  nic.virtual_function = device.pci && device.pci->virtual_function;
  nic.address = full_pci_address(nic.identity.pci).value_or("");
  if (nic.address.empty()) {
    nic.identity.why = {device.stale ? "the device does not answer" : "its PCI address is not known",
                        "give the PCI address as --device"};
  }
  return nic;
}

bool is_nic_address(const std::string& word) { return word.starts_with(kMstFolder) || full_pci_address(word); }

Result<NicSelection> select_nics(const Snapshot& snapshot, const DeviceFilter& filter, const std::string& sysfs_root) {
  std::vector<Nic> nics;
  std::vector<std::string> skipped;
  const auto add = [&](Nic nic) {
    const auto same = [&](const Nic& other) { return other.identity.name == nic.identity.name; };
    if (std::none_of(nics.begin(), nics.end(), same)) nics.push_back(std::move(nic));
  };
  for (const std::string& word : filter.include.empty() ? std::vector<std::string>{"*"} : filter.include) {
    if (is_nic_address(word)) {
      add(TRY(nic_at(snapshot, word, sysfs_root)));
      continue;
    }
    bool matched = false;
    for (const Device& device : snapshot.devices) {
      if (!DeviceFilter{{word}}.admits(device.name)) continue;
      matched = true;
      if (!is_selected_by_role(device, snapshot, filter)) {
        if (filter.admits(device.name) && std::ranges::count(skipped, device.name) == 0) skipped.push_back(device.name);
        continue;
      }
      add(nic_of(device));
      for (Nic& other : other_functions_of(device, snapshot, sysfs_root)) add(std::move(other));
    }
    if (!matched) return Error{fmt::format("no RDMA device matches '{}'", word), "'rdmatop ar' lists the NICs"};
  }
  std::erase_if(nics, [&](const Nic& nic) {
    const auto is_its_address = [&](const std::string& word) { return full_pci_address(word) == nic.identity.pci; };
    const std::string& name = nic.identity.part_of.empty() ? nic.identity.name : nic.identity.part_of;
    return !DeviceFilter{{}, filter.exclude}.admits(name) ||
           std::any_of(filter.exclude.begin(), filter.exclude.end(), is_its_address);
  });
  if (!nics.empty()) return NicSelection{std::move(nics), std::move(skipped)};
  if (skipped.empty()) return Error{"--exclude leaves no NIC"};
  return Error{"no selected device has a data port: " + join(skipped, ", "), "give a device's full name with --device"};
}

Status require_idle(const Nic& nic, const Snapshot& snapshot, const std::string& sysfs_root) {
  const Device* own = snapshot.find_device(nic.identity.name);
  const std::string card = card_of(own != nullptr && own->pci ? *own->pci : PciFunction{nic.identity.pci});
  for (const Device& device : snapshot.devices) {
    // The card's other ports, VFs and sub-functions share its firmware.
    const bool same_card = device.pci && card_of(*device.pci) == card;
    if (!same_card && !(nic.device_unknown && (traits_of(device.driver).connectx || device.stale))) continue;
    const Status idle = require_idle_device(device, snapshot, sysfs_root);
    if (idle) continue;
    const bool other = same_card && device.name != nic.identity.name;
    return other ? idle.error().within(nic.identity.name + " shares its card's firmware") : idle;
  }
  return {};
}

}  // namespace rdmatop::probes
