#include "os/rdma_cgroup.hpp"

#include "os/files.hpp"

namespace rdmatop {
namespace {

std::optional<std::string> find_cgroup_mount(const std::string& sysfs_root, const CgroupMembership& cgroup) {
  // A path that starts with /.. is outside our cgroup namespace.
  if (cgroup.path.empty() || cgroup.path.starts_with("/..")) return std::nullopt;
  for (const std::string& root : {sysfs_root, std::string("/sys")}) {
    for (const char* folder : {cgroup.version_1 ? "/fs/cgroup/rdma" : "/fs/cgroup", "/fs/cgroup/unified"}) {
      if (path_exists(root + folder + cgroup.path + "/cgroup.procs")) return root + folder;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<RdmaCgroup> read_rdma_cgroup(const CgroupMembership& cgroup, std::string_view device,
                                           const std::string& sysfs_root) {
  const auto mount = find_cgroup_mount(sysfs_root, cgroup);
  if (!mount) return std::nullopt;
  RdmaCgroup found{.mount = *mount};
  std::string_view level = cgroup.path;
  if (level == "/") level = "";
  // The top is read too: inside a cgroup namespace it is a container's cgroup, and can have a limit.
  for (;; level = parent_path(level)) {
    const std::string folder = *mount + std::string(level);
    const auto most = parse_rdma_charge(read_file(folder + "/rdma.max").value_or(""), device);
    const bool limited = most && (most->objects != kUnlimited || most->handles != kUnlimited);
    const auto used = most && (limited || !found.innermost)
                          ? parse_rdma_charge(read_file(folder + "/rdma.current").value_or(""), device)
                          : std::nullopt;
    if (used) {
      const CgroupLimit charge{level.empty() ? "/" : std::string(level), used->objects, most->objects, used->handles,
                               most->handles};
      if (!found.innermost) found.innermost = charge;
      if (limited) found.limits.push_back(charge);
    }
    if (level.empty()) return found;
  }
}

}  // namespace rdmatop
