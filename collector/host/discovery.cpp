#include "collector/host/discovery.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <map>

#include "collector/netlink/rdma.hpp"
#include "collector/proc/process.hpp"
#include "collector/sysfs/pci.hpp"
#include "collector/sysfs/values.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

constexpr std::string_view kDemoHint = "'rdmatop --demo' shows a recording, and 'rdmatop triage' needs no device";

bool is_kernel_sysfs(const std::string& path) {
  struct statfs system{};
  return ::statfs(path.c_str(), &system) == 0 && system.f_type == SYSFS_MAGIC;
}

/// Opening an RDMA netlink socket makes the kernel load ib_core, and we change nothing on a host.
bool kernel_may_have_rdma() {
  return path_exists("/sys/class/infiniband") || path_exists("/sys/module/ib_core") || !path_exists("/sys/module");
}

Result<std::vector<NetlinkDevice>> netlink_devices(const ReaderSet& disabled) {
  if (disabled.contains(Reader::Netlink) || !kernel_may_have_rdma()) return std::vector<NetlinkDevice>();
  auto netlink = RdmaNetlink::open();
  auto devices = netlink ? netlink->devices() : netlink.error();
  // A lack of memory or descriptors is temporary. Any other error means that we cannot use RDMA netlink.
  const int cause = devices ? 0 : devices.error().errno_value;
  if (cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == ENOBUFS) return devices;
  return std::move(devices).value_or({});
}

/// A copied tree can have a name in common with a device of this host.
bool is_same_device(const DeviceLocation& location, const NetlinkDevice& device) {
  const auto guid = parse_guid(read_attribute(location.path + "/node_guid").value_or(""));
  return !guid || !device.node_guid || guid == device.node_guid;
}

bool in_container() {
  return path_exists("/.dockerenv") || path_exists("/run/.containerenv") || !in_initial_pid_namespace();
}

/// The first PCI function that looks like an RDMA adapter.
std::string rdma_adapter(const std::string& sysfs_root) {
  // PCI classes: 0200 Ethernet, 0207 Infiniband, 0208 Fabric, 0c06 InfiniBand.
  const std::string folder = sysfs_root + "/bus/pci/devices/";
  for (const std::string& address : list_directory(folder).value_or({})) {
    const std::uint64_t kind = read_number(folder + address + "/class").value_or(0) >> 8;
    const bool fabric = kind == 0x0207 || kind == 0x0208 || kind == 0x0c06;
    if (fabric || (kind == 0x0200 && read_number(folder + address + "/vendor") == kMellanoxVendorId)) return address;
  }
  return {};
}

}  // namespace

Result<Discovery> discover_devices(const std::string& sysfs_root, const DeviceFilter& filter,
                                   const ReaderSet& disabled) {
  const std::string folder = sysfs_root + "/class/infiniband";
  auto listed = list_directory(folder);
  if (!listed && listed.error().errno_value != ENOENT && listed.error().errno_value != ENOTDIR) return listed.error();

  const bool kernel_tree = is_kernel_sysfs(folder);
  std::map<std::string, DeviceLocation, bool (*)(std::string_view, std::string_view)> found(natural_less);
  for (const std::string& name : std::move(listed).value_or({})) {
    if (name.starts_with('.')) continue;
    const std::string path = folder + '/' + name;
    found[name] = {name, sysfs_root, kernel_tree || !filter.admits(name) ? path : through_flattened_link(path), true,
                   kernel_tree};
  }
  for (const NetlinkDevice& device : TRY(netlink_devices(disabled))) {
    if (sysfs_root == "/sys")
      found.try_emplace(device.name, DeviceLocation{device.name, sysfs_root, folder + '/' + device.name, false});
    const auto known = found.find(device.name);
    if (known == found.end() || !filter.admits(device.name)) continue;
    if (!kernel_tree && !is_same_device(known->second, device)) continue;
    known->second.live = true;
    known->second.netlink_index = device.index;
    known->second.netlink_ports = device.ports;
    known->second.parent = device.parent;
  }

  Discovery discovery;
  for (auto& [name, location] : found) {
    if (!filter.admits(name)) {
      discovery.filtered_out.push_back(name);
    } else if (discovery.devices.size() < kMaxDevices) {
      location.disabled = disabled;
      discovery.devices.push_back(std::move(location));
    } else {
      ++discovery.past_the_limit;
    }
  }
  return discovery;
}

Absence explain_absence(const std::string& sysfs_root, const Discovery& discovery) {
  if (!discovery.filtered_out.empty()) {
    return {"--device and --exclude leave no RDMA device", "the devices are " + join(discovery.filtered_out, ", ")};
  }
  const bool has_class = path_exists(sysfs_root + "/class/infiniband");
  if (!is_kernel_sysfs(sysfs_root)) {
    if (has_class) return {fmt::format("no RDMA device in {}/class/infiniband", sysfs_root), std::string(kDemoHint)};
    return {fmt::format("no RDMA device: {} holds no class/infiniband", sysfs_root),
            sysfs_root == "/sys" ? "mount sysfs there, or give its path with --sysfs-root"
                                 : "--sysfs-root takes the folder that holds class/infiniband, as /sys does"};
  }
  const std::string adapter = rdma_adapter(sysfs_root);
  if (has_class && in_container()) {
    return {"no RDMA device was passed into this container, or the host has none",
            "run with the host's network and /dev/infiniband (docker: --network=host --device=/dev/infiniband; "
            "Kubernetes: hostNetwork)"};
  }
  if (!adapter.empty()) {
    return {fmt::format("no RDMA device, although there is an adapter at {}: its RDMA driver is not loaded, or failed",
                        adapter),
            "load it (modprobe mlx5_ib for ConnectX) and read dmesg"};
  }
  if (!has_class) {
    return {"no RDMA device: the kernel's RDMA module (ib_core) is not loaded, and no adapter that needs it was found",
            fmt::format("if there is an RDMA NIC, load its driver (modprobe mlx5_ib, bnxt_re, irdma or efa); {}",
                        kDemoHint)};
  }
  return {"no RDMA device: the RDMA module is loaded, but no driver has added a device",
          fmt::format("look for the NIC's driver in dmesg, and check the namespace mode with 'rdma system'; {}",
                      kDemoHint)};
}

}  // namespace rdmatop::collector
