#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/owner.hpp"
#include "os/procfs.hpp"

namespace rdmatop {

struct RdmaCgroup {
  std::string mount;                     ///< What the limits' paths are below.
  std::vector<CgroupLimit> limits;       ///< Innermost first.
  std::optional<CgroupLimit> innermost;  ///< The first cgroup that is charged, with or without a limit.
};

/// The limits on a device in a cgroup and its ancestors. Unknown where that cgroup cannot be seen from here.
std::optional<RdmaCgroup> read_rdma_cgroup(const CgroupMembership& cgroup, std::string_view device,
                                           const std::string& sysfs_root = "/sys");

}  // namespace rdmatop
