#include "collector/host/blindspots.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "collector/proc/process.hpp"
#include "core/units.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {

std::vector<Blindspot> find_blindspots(const std::string& sysfs_root, const Discovery& discovery,
                                       const std::vector<DeviceBlindness>& blindness) {
  std::vector<Blindspot> found;
  const auto& locations = discovery.devices;
  const bool names_owners = std::ranges::any_of(
      locations, [](const DeviceLocation& d) { return d.netlink_index && d.enabled(Reader::Processes); });
  if (std::ranges::any_of(locations, [](const DeviceLocation& d) { return !d.in_sysfs; }) ||
      (locations.empty() && !path_exists(sysfs_root + "/class"))) {
    found.push_back(
        {BlindspotKind::NoSysfs,
         fmt::format("{} does not show the RDMA devices, so rates, GIDs and port counters are unknown", sysfs_root),
         "mount the host's /sys, and give its path with --sysfs-root"});
  }
  if (std::ranges::any_of(locations, [](const DeviceLocation& d) {
        return d.live && !d.netlink_index && d.enabled(Reader::Netlink);
      })) {
    found.push_back({BlindspotKind::NoNetlink, "QPs and their owners are unknown for devices that only sysfs shows",
                     "RDMA netlink needs Linux 4.16 or later, and the network namespace that has the device"});
  }
  if (names_owners && !(in_initial_pid_namespace() && proc_is_ours())) {
    found.push_back({BlindspotKind::PidNamespace, "processes outside this PID namespace cannot be named as owners",
                     "run in the host's PID namespace (docker: --pid=host; Kubernetes: hostPID)"});
  }
  if (std::ranges::any_of(blindness, &DeviceBlindness::netdev_hidden)) {
    found.push_back({BlindspotKind::NetNamespace,
                     "a port's interface is in another network namespace, so its PFC and link statistics are unknown",
                     "run in the host's network namespace (docker: --network=host; Kubernetes: hostNetwork)"});
  }
  std::uint64_t hidden_vfs = 0;
  for (const DeviceBlindness& device : blindness) hidden_vfs += device.hidden_vfs;
  if (hidden_vfs > 0) {
    found.push_back({BlindspotKind::HiddenVfs,
                     fmt::format("{} in other network namespaces, so their QPs and error counters are unknown",
                                 count_of(hidden_vfs, "VF is", "VFs are")),
                     "run rdmatop in the pod's network namespace, with its /sys"});
  }
  if (std::ranges::any_of(blindness, &DeviceBlindness::processes_denied)) {
    found.push_back({BlindspotKind::ProcessDetails,
                     "no permission to read some owners' mappings, NCCL settings or open files",
                     "run as root, or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"});
  }
  if (std::ranges::any_of(blindness, &DeviceBlindness::cgroups_hidden)) {
    found.push_back({BlindspotKind::NoCgroups, "an owner's cgroup is not visible, so its rdma.max is unknown",
                     "mount the host's /sys/fs/cgroup, and run in the host's cgroup namespace"});
  }
  const auto no_verbs =
      std::find_if(blindness.begin(), blindness.end(), [](const DeviceBlindness& b) { return !b.verbs_error.empty(); });
  if (no_verbs != blindness.end()) {
    found.push_back({BlindspotKind::NoVerbs, "the device's QP limit is unknown: " + no_verbs->verbs_error,
                     "allow access to /dev/infiniband and install ibverbs-providers, or give the limit with --max-qp"});
  }
  if (discovery.past_the_limit > 0) {
    found.push_back(
        {BlindspotKind::TooManyDevices,
         fmt::format("the limit of {} devices leaves out {}", kMaxDevices, format_count(discovery.past_the_limit)),
         "choose among them with --device or --exclude"});
  }
  return found;
}

}  // namespace rdmatop::collector
