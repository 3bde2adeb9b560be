#include "collector/host/blindspots.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "collector/proc/process.hpp"
#include "core/units.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

template <class Range, class Predicate>
bool any_in(const Range& range, Predicate predicate) {
  return std::any_of(range.begin(), range.end(), predicate);
}

bool holds_what_we_cannot_inspect(const Owner& owner) {
  if (owner.kind == OwnerKind::Kernel) return false;
  return owner.kind == OwnerKind::Unknown ? owner.contexts.value_or(0) > 0 : owner.process.uid != ::geteuid();
}

}  // namespace

std::vector<Blindspot> find_blindspots(const std::string& sysfs_root, const Discovery& discovery,
                                       const std::vector<Device>& devices,
                                       const std::vector<DeviceBlindness>& blindness) {
  std::vector<Blindspot> found;
  const auto& locations = discovery.devices;
  const bool any_netlink = any_in(locations, [](const DeviceLocation& d) { return d.netlink_index.has_value(); });
  if (any_in(locations, [](const DeviceLocation& d) { return !d.in_sysfs; }) ||
      (locations.empty() && !path_exists(sysfs_root + "/class"))) {
    found.push_back(
        {BlindspotKind::NoSysfs,
         fmt::format("{} does not show the RDMA devices, so rates, GIDs and port counters are unknown", sysfs_root),
         "mount the host's /sys, and name the place with --sysfs-root"});
  }
  if (any_in(locations, [](const DeviceLocation& d) { return d.live && !d.netlink_index; })) {
    found.push_back({BlindspotKind::NoNetlink, "QPs and their owners are unknown for devices that only sysfs shows",
                     "RDMA netlink takes Linux 4.16, and the network namespace that has the device"});
  }
  if (any_netlink && !(in_initial_pid_namespace() && proc_is_ours())) {
    found.push_back({BlindspotKind::PidNamespace, "processes outside this PID namespace cannot be named as owners",
                     "run in the host's PID namespace (docker: --pid=host; Kubernetes: hostPID)"});
  }
  if (any_in(blindness, [](const DeviceBlindness& b) { return b.netdev_hidden; })) {
    found.push_back({BlindspotKind::NetNamespace,
                     "a port's interface is in another network namespace, so its PFC and link statistics are unknown",
                     "run in the host's network namespace (docker: --network=host; Kubernetes: hostNetwork)"});
  }
  if (::geteuid() != 0 &&
      any_in(devices, [](const Device& d) { return any_in(d.owners, holds_what_we_cannot_inspect); })) {
    found.push_back({BlindspotKind::ProcessDetails,
                     "other users' mappings, settings and open devices may not be readable",
                     "run as root, or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"});
  }
  if (any_in(blindness, [](const DeviceBlindness& b) { return b.cgroups_hidden; })) {
    found.push_back({BlindspotKind::NoCgroups, "a holder's cgroup cannot be seen, so its rdma.max is unknown",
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
