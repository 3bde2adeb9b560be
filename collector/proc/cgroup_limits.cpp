#include "collector/proc/cgroup_limits.hpp"

#include "collector/proc/values.hpp"
#include "core/files.hpp"

namespace rdmatop::collector {
namespace {

std::optional<std::string> find_cgroup_mount(const std::string& sysfs_root, const ProcessReading& process) {
  const std::string& cgroup = process.process.cgroup;
  // A path that climbs is outside our cgroup namespace.
  if (cgroup.empty() || cgroup.starts_with("/..")) return std::nullopt;
  for (const std::string& root : {sysfs_root, std::string("/sys")}) {
    for (const char* folder : {process.cgroup_version_1 ? "/fs/cgroup/rdma" : "/fs/cgroup", "/fs/cgroup/unified"}) {
      if (path_exists(root + folder + cgroup + "/cgroup.procs")) return root + folder;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<CgroupLimit>> read_cgroup_limits(const DeviceLocation& device,
                                                           const ProcessReading& process) {
  const auto mount = find_cgroup_mount(device.sysfs_root, process);
  if (!mount) return std::nullopt;
  std::vector<CgroupLimit> limits;
  std::string_view level = process.process.cgroup;
  if (level == "/") level = "";
  // The top is read too: inside a cgroup namespace it is a container's cgroup, and can have a limit.
  for (;; level = parent_path(level)) {
    const std::string folder = *mount + std::string(level);
    const auto most = parse_rdma_charge(read_file(folder + "/rdma.max").value_or(""), device.name);
    if (most && (most->objects != kUnlimited || most->handles != kUnlimited)) {
      const auto used = parse_rdma_charge(read_file(folder + "/rdma.current").value_or(""), device.name);
      if (used)
        limits.push_back(
            {level.empty() ? "/" : std::string(level), used->objects, most->objects, used->handles, most->handles});
    }
    if (level.empty()) return limits;
  }
}

}  // namespace rdmatop::collector
