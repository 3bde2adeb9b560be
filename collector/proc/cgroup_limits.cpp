#include "collector/proc/cgroup_limits.hpp"

#include "os/rdma_cgroup.hpp"

namespace rdmatop::collector {

std::optional<std::vector<CgroupLimit>> read_cgroup_limits(const DeviceLocation& device,
                                                           const ProcessReading& process) {
  const CgroupMembership membership{.path = process.process.cgroup, .version_1 = process.cgroup_version_1};
  std::optional<RdmaCgroup> cgroup = read_rdma_cgroup(membership, device.name, device.sysfs_root);
  if (!cgroup) return std::nullopt;
  return std::move(cgroup->limits);
}

}  // namespace rdmatop::collector
